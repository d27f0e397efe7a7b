#include <fmt/core.h>

#include "core/ops/scatter.hpp"
#include "optimized/planners/published_scatter.hpp"
#include "proofs/planner_proofs.hpp"
#include "proofs/scatter_claims.hpp"

namespace exactile::proofs {
namespace {

constexpr const char* kOwnBudget = "the buffers fit the tiler's own budget";
constexpr std::int64_t kLeastPublishedUb = kPublishedReserve + 208;
constexpr std::int64_t kMaxUb = 1 << 30;

template <class Context, class I = IntOf<Context>>
VectorMachine<I> ascend_950(Context& c) {
  return {c.input("cores", 64, 64), c.input("ub", 253'952, 253'952), 4095, 2'097'151};
}

template <class Context, class I = IntOf<Context>>
ScatterShape<I> any_shape(Context& c, int scale_bytes) {
  const int zero_point_bytes = c.choose("zero point bytes", {0, 2, 4});
  return any_scatter_shape(c, scale_bytes, zero_point_bytes, zero_point_bytes > 0);
}

std::vector<std::string> all_modes() { return {"mode 1", "mode 2", "mode 3", "mode 4", "mode 5", "mode 6"}; }

// The balanced planner is proved a stage at a time. Each stage starts from any plan that meets what the one
// before was shown to give.

template <class Context, class I = IntOf<Context>>
ScatterTiles<I> any_tiles(Context& c) {
  const auto any = [&](const char* name) { return c.input(std::string("wanted ") + name, 1, kMaxTensor); };
  return {any("slabs a core"), any("slabs a load"), any("rows"), any("columns"), any("indices")};
}

/// These stages see a shape only as its slabs, their rows and the channels.
template <class Context, class I = IntOf<Context>>
std::pair<ScatterPlan<I>, VectorMachine<I>> any_split_plan(Context& c) {
  const int scale_bytes = c.choose("scale bytes", {2, 4});
  const int zero_point_bytes = c.choose("zero point bytes", {0, 2, 4});
  const I rows = c.input("steps", 1, kMaxTensor);
  const ScatterShape<I> shape{1,
                              1,
                              rows,
                              1,
                              c.input("channels", 1, kMaxExtent),
                              rows,
                              1,
                              c.input("index entry bytes", 4, 16),
                              scale_bytes,
                              zero_point_bytes,
                              zero_point_bytes > 0};
  const VectorMachine<I> machine{1, c.input("ub", least_scatter_ub(shape), kMaxUb),
                                 c.input("block count limit", 1, kMaxTensor),
                                 c.input("block bytes limit", 128, kMaxTensor)};
  return {{shape, any_tiles(c), c.input("rows a core", 1, kMaxTensor)}, machine};
}

/// What `fit_columns` gives and `fit_rows` needs.
template <class I>
auto columns_fit(const ScatterPlan<I>& plan, const VectorMachine<I>& machine, const I& blocks_left) {
  const I index_bytes = plan.tiles.index_window * plan.shape.index_entry_bytes();
  return std::array{
      (plan.tiles.columns >= 1) & (plan.tiles.columns <= plan.shape.channels) &
          (plan.tiles.index_window >= 1),
      (4 * plan.tiles.columns <= machine.block_bytes_limit) &
          (plan.tiles.columns <= kMaxCounter * kRegisterLanes),
      (index_bytes <= plan.buffers.indices) & (index_bytes <= machine.block_bytes_limit),
      (blocks_left >= 3 + channel_blocks(plan.shape)) & (blocks_left <= kMaxUb),
      (plan.buffers.indices % kUbBlock == 0) &
          (kQueueBuffers * (plan.buffers.indices + blocks_left * plan.pitch(plan.tiles.columns)) <=
           machine.ub)};
}

const auto kBalancedGrid = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const ScatterShape<I> shape = any_scatter_shape(c, 2, 2, true);
  const I cores = c.input("cores", 1, kMaxCores);
  const ScatterTiles<I> wanted = any_tiles(c);
  const ScatterPlan<I> plan = split_among_cores(shape, cores, wanted);
  c.lemma("each group of slabs has the cores for its parts", plan.row_parts <= cores / plan.slab_groups);
  check_scatter_grid(c, plan, cores);
  c.check("a tile is within its core's work",
          (plan.tiles.load_slabs >= 1) & (plan.tiles.rows >= 1) & (plan.tiles.rows <= plan.core_rows));
  c.check("asked for few slabs a core, it gives an even share of them, rounded up",
          (wanted.core_slabs > 1) | (plan.tiles.core_slabs <= ceil_div(shape.slabs(), cores)));
  c.check("a slab's rows are shared evenly, rounded up, among all the cores that its group can have",
          plan.core_rows <= ceil_div(shape.slab_rows(), cores / plan.slab_groups));
};

const auto kBalancedColumns = [](auto& c) {
  auto [plan, machine] = any_split_plan(c);
  const auto blocks_left = fit_columns(plan, machine);
  for (const auto& condition : columns_fit(plan, machine, blocks_left))
    c.check("the indices and one row of a tile fit the UB and their fields", condition);
};

const auto kBalancedRows = [](auto& c) {
  auto [plan, machine] = any_split_plan(c);
  plan.tiles.columns = c.input("columns", 1, kMaxCounter * kRegisterLanes);
  plan.tiles.index_window = c.input("indices in a copy", 1, kMaxUb);
  plan.buffers.indices = c.input("index blocks", 1, kMaxUb) * kUbBlock;
  const auto blocks_left = c.input("blocks left", 1, kMaxUb);
  for (const auto& condition : columns_fit(plan, machine, blocks_left))
    c.assume("the plan is as the columns proof shows", condition);
  c.assume("the plan is as the grid proof shows", plan.tiles.rows <= plan.core_rows);

  fit_rows(plan, machine, blocks_left);
  const auto& tiles = plan.tiles;
  c.lemma("a tile's rows fit what is left",
          (2 * tiles.load_slabs + 1) * tiles.rows + channel_blocks(plan.shape) <= blocks_left);
  check_scatter_buffers(c, plan, machine.ub);
  check_scatter_fields(c, plan, machine);
  c.check(kZeroPointLength, plan.zero_point_load_bytes == plan.shape.used_zero_point_bytes());
  c.reach(plan.reloads_channels ? "part of a row" : "whole rows");
};

template <class Context, class I = IntOf<Context>>
PublishedScatter<I> tile(Context& c, const ScatterShape<I>& shape, const VectorMachine<I>& machine) {
  PublishedScatter<I> t = tile_published_scatter(shape, machine);
  c.reach(fmt::format("mode {}", t.mode));
  c.lemma("no core has more than the whole", t.each <= (t.splits_steps() ? shape.steps : shape.slabs()));
  return t;
}

template <class Context, class I = IntOf<Context>>
void check_published_loops(Context& c, const PublishedScatter<I>& t) {
  c.check("exactly one mode applies", std::ranges::count(t.in_mode, true) == 1);
  c.check("the last core has some work, and no more than the others", (t.last >= 1) & (t.last <= t.each));
  if (t.mode == 3 || t.mode == 5)
    check_loop(c, "tile", t.mode == 3 ? t.each : t.shape.slab_rows(), t.loop.full_repeats, t.loop.times,
               t.loop.tail_repeats);
  if (t.mode == 3)
    check_loop(c, "last core's", t.last, t.last_core_loop.full_repeats, t.last_core_loop.times,
               t.last_core_loop.tail_repeats);
  if (t.cuts_rows()) check_loop(c, "chunk", t.shape.channels, t.loop_elements, t.loop.times, t.loop.tail);
  t.fields();  // for their overflow obligations
}

/// Zero points may also be supplied and empty, when the budget counts them and the kernel does not.
Proof published_proof(int scale_bytes, bool empty_zero_points) {
  const auto body = [=](auto& c) {
    using I = IntOf<decltype(c)>;
    c.choose("scale bytes", {scale_bytes});
    const ScatterShape<I> shape =
        empty_zero_points
            ? any_scatter_shape(c, scale_bytes, c.choose("bytes of empty zero points", {2, 4}), false)
            : any_shape(c, scale_bytes);
    const VectorMachine<I> machine{c.input("cores", 1, kMaxCores), c.input("ub", kLeastPublishedUb, kMaxUb),
                                   0, 0};
    const PublishedScatter<I> tiling = tile(c, shape, machine);
    check_published_loops(c, tiling);
    const ScatterPlan<I> plan = plan_of(tiling);
    check_scatter_grid(c, plan, machine.cores);
    check_scatter_buffers(c, plan, machine.ub);
  };
  return Proof(body, all_modes());
}

const auto kOn950 = [](auto& c) {
  const auto machine = ascend_950(c);
  const auto shape = any_shape(c, c.choose("scale bytes", {2, 4}));
  check_scatter_fields(c, plan_of(tile(c, shape, machine)), machine);
};

const auto kBudget = [](auto& c) {
  const auto machine = ascend_950(c);
  const int bytes = c.choose("scale bytes", {2, 4});
  const auto plan = plan_of(tile(c, any_scatter_shape(c, bytes, bytes, true), machine));
  const auto needed = plan.buffers.total();
  c.check(kOwnBudget, needed <= machine.ub - kPublishedReserve,
          {{"needed", needed}, {"budget", machine.ub - kPublishedReserve}});
  c.check("the buffers fit the unified buffer", needed <= machine.ub);
};

const auto kMixedTypes = [](auto& c) {
  const auto machine = ascend_950(c);
  const int scale_bytes = c.choose("scale bytes", {2});
  const auto shape = any_scatter_shape(c, scale_bytes, c.choose("zero point bytes", {4}), true);
  c.check(kZeroPointLength, plan_of(tile(c, shape, machine)).zero_point_load_bytes == shape.zero_point_bytes);
};

const auto kSmallUb = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const VectorMachine<I> machine{c.input("cores", 64, 64), c.input("ub", 1, kMaxUb), 0, 0};
  const PublishedScatter<I> tiling = tile_published_scatter(any_scatter_shape(c, 2, 2, true), machine);
  if (!tiling.cuts_rows()) return;
  c.check("the loop size is not negative", tiling.loop_elements >= 0, {{"loop size", tiling.loop_elements}});
  c.check("the loop size is not zero", tiling.loop_elements != 0);
};

const auto kAddresses = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const I var_batches = c.input("batches of var", 1, kMaxExtent);
  const I heads = c.input("heads", 1, kMaxTensor);
  const I var_steps = c.input("steps of var", 1, kMaxExtent);
  const I step_size = c.input("elements in a step", 1, kMaxTensor);
  c.assume_product("var has at most 2^48 elements", {var_batches, heads, var_steps, step_size}, kMaxTensor);
  const I steps = c.index("steps less one", var_steps) + 1;
  const I batch = c.index("batch", var_batches);
  const I head = c.index("head", heads);
  const I step = c.index("first step", var_steps - steps + 1);
  c.lemma("the slab exists", batch * heads + head + 1 <= var_batches * heads);
  c.lemma("the slab's last step exists",
          (batch * heads + head) * var_steps + step + steps <= var_batches * heads * var_steps);
  // With no first step and var's extents for its own, this is also where a slab lies in updates.
  const I start = scatter_destination(batch, head, step, heads, var_steps, step_size);
  c.check("a slab lies within its tensor",
          (start >= 0) & (start + steps * step_size <= var_batches * heads * var_steps * step_size));
};

}  // namespace

std::vector<PlannerProof> scatter_proofs() {
  const std::string op = "quant_update_scatter/";
  std::vector<PlannerProof> proofs;
  for (const auto& [bytes, scales] : {std::pair{2, "bfloat16-scales"}, {4, "float32-scales"}}) {
    const std::string sound =
        "With a UB of 17,744 bytes or more, one mode applies, and the plan covers the updates and fits the "
        "physical UB.";
    proofs.push_back({op + "published/" + scales, sound, published_proof(bytes, false)});
    proofs.push_back(
        {op + "published/" + scales + "-empty-zero-points", sound, published_proof(bytes, true)});
  }
  proofs.insert(
      proofs.end(),
      {{op + "balanced/grid", "For any tuning, the cores cover the updates exactly once, and evenly.",
        Proof(kBalancedGrid)},
       {op + "balanced/columns",
        "It accepts any shape on any UB of 64 * (4 + scale bytes + zero point bytes) or more, which is less "
        "than published needs.",
        Proof(kBalancedColumns)},
       {op + "balanced/rows",
        "Its tiles make progress, its buffers hold them and fit the UB, and no field overflows.",
        Proof(kBalancedRows, {"part of a row", "whole rows"})},
       {op + "published/ascend-950-fields", "On a real Ascend 950, every copy and counter fits its field.",
        Proof(kOn950, all_modes())},
       {op + "published/ascend-950-budget",
        "On a real Ascend 950, the buffers fit the physical UB.",
        Proof(kBudget),
        {kOwnBudget}},
       {op + "published/mixed-types",
        "The tiler accepts scales and zero points of different widths.",
        Proof(kMixedTypes),
        {kZeroPointLength}},
       {op + "published/small-ub",
        "The tiler reports success on any UB.",
        Proof(kSmallUb),
        {"the loop size is not negative", "the loop size is not zero"}},
       {op + "addresses", "For valid indices, every source and destination address is in bounds.",
        Proof(kAddresses)}});
  return proofs;
}

}  // namespace exactile::proofs
