#include <array>

#include "optimized/planners/row_plan.hpp"
#include "proofs/planner_proofs.hpp"
#include "proofs/tile_claims.hpp"

namespace exactile::proofs {
namespace {

const auto kEvenShare = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const LinearMapping<I> mapping{c.input("items", 0, kMaxTensor), c.input("grain", 1, 1 << 12),
                                 c.input("parts", 1, kMaxCores)};
  const I part =
      check_coverage(c, "part", mapping.items, mapping.tiles, [&](const I& i) { return mapping.slice(i); });
  const Slice<I> slice = mapping.slice(part);
  if (slice.size() > 0) check_aligned(c, "the start of a share", slice.begin, mapping.grain);
  note_even_share(c, ceil_div(mapping.items, mapping.grain), mapping.tiles, part);
  c.check("no share is larger than the mapping says", slice.size() <= mapping.most_items());
};

const auto kStepped = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const I total = c.input("total", 0, kMaxTensor);
  const I step = c.input("step", 1, kMaxTensor);
  const I piece = check_coverage(c, "piece", total, ceil_div(total, step),
                                 [&](const I& i) { return stepped(total, step, i); });
  const I size = stepped(total, step, piece).size();
  c.check("no piece is empty or longer than the step", (size >= 1) & (size <= step));
};

const auto kRowGrain = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const std::array<I, 4> bytes = {
      c.input("row bytes 1", 1, 4 * kMaxExtent), c.input("row bytes 2", 0, 4 * kMaxExtent),
      c.input("row bytes 3", 0, 4 * kMaxExtent), c.input("row bytes 4", 0, 4 * kMaxExtent)};
  const RowGrain<I> grain = row_grain<I>(bytes);
  c.reach("a grain of " + std::to_string(grain.rows));
  c.check("the grain's size is that of all the rows",
          grain.row_bytes == bytes[0] + bytes[1] + bytes[2] + bytes[3]);
  // So a whole number of grains needs no rounding up, and a short last one rounds up to no more than that.
  for (const I& size : bytes) check_aligned(c, "a grain of each tensor", size * grain.rows, kVectorAlignment);
};

template <class Context, class I = IntOf<Context>>
std::pair<I, RowGrain<I>> any_rows(Context& c) {
  const int grain_rows = c.choose("grain", {1, 2, 4, 8});
  const I rows = c.input("rows", 0, kMaxTensor);
  const I row_bytes = c.input("row bytes", 1, 16 * kMaxExtent);
  c.assume_product("the tensors have at most 2^53 bytes", {rows + 1, row_bytes}, kMaxTensor * 32);
  return {rows, {row_bytes, grain_rows, c.input("shared bytes", 0, 8 * kMaxTensor)}};
}

const auto kRowTiles = [](auto& c) {
  const auto [rows, grain] = any_rows(c);
  const auto machine = any_tile_machine(c);
  const auto plan = plan_rows(rows, grain, machine);
  check_mapping(c, plan.mapping, rows, machine.tiles);
  c.check("the mapping keeps to the grain", plan.mapping.grain == grain.rows);
  c.check("the plan's memory holds the largest slice and the shared tensors",
          plan.tile_memory >= plan.mapping.most_items() * grain.row_bytes + grain.shared_bytes);
};

const auto kRowWorkers = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const I grain = c.choose("grain", {1, 2, 4, 8});
  const I rows = c.input("rows on the tile", 0, kMaxTensor);
  const RowPlan<I> plan{{rows, grain, 1}, c.input("workers", 1, kMaxWorkers), 0};
  const Slice<I> slice = check_workers(c, rows, grain, plan.workers,
                                       [&](const I& worker) { return plan.worker_slice(rows, worker); });
  check_balance(c, slice, rows, grain, plan.workers);
};

const auto kRowAcceptance = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const auto [rows, grain] = any_rows(c);
  const auto machine = any_ipu(c);
  c.assume("the shared tensors fit a tile", grain.shared_bytes <= machine.memory);
  c.assume("rows <= tiles * grain * floor(the rest of the memory / bytes of a grain)",
           rows <= row_capacity(grain, machine));
  const auto plan = plan_rows(rows, grain, machine);
  if (rows == 0) return;
  const I grains = ceil_div(rows, I(grain.rows));
  c.lemma("leaving tiles idle does not lengthen a slice",
          ceil_div(grains, plan.mapping.tiles) <= ceil_div(grains, machine.tiles));
  c.lemma("a slice has no more grains than fit",
          ceil_div(grains, machine.tiles) <=
              (machine.memory - grain.shared_bytes) / (grain.row_bytes * grain.rows));
  c.check("the plan fits", plan.tile_memory <= machine.memory);
};

}  // namespace

std::vector<PlannerProof> mapping_proofs() {
  return {
      {"mapping/even-share",
       "Cutting a tensor among tiles covers it exactly once, on grain boundaries, and evenly.",
       Proof(kEvenShare)},
      {"mapping/stepped",
       "A loop that takes a step at a time, and then what is left, covers everything exactly once.",
       Proof(kStepped)},
      {"rows/balanced/grain",
       "For conversions and every op that maps rows: a grain keeps every vector aligned, and so each "
       "word to one writer.",
       Proof(kRowGrain, {"a grain of 1", "a grain of 2", "a grain of 4", "a grain of 8"})},
      {"rows/balanced/tiles", "Their mapping fits the machine's tiles.", Proof(kRowTiles)},
      {"rows/balanced/workers", "Their workers cover a tile exactly once, on grain boundaries, and evenly.",
       Proof(kRowWorkers)},
      {"rows/balanced/acceptance", "Their plan is accepted whenever a closed-form memory bound holds.",
       Proof(kRowAcceptance)},
  };
}

}  // namespace exactile::proofs
