// An op of your own: out = x + y in bfloat16. This program is the whole `exactile` command with the op added.
//
//   my_ops check '*/residual_add' --out report     its properties, laws, example and proof
//   my_ops run residual_add x=x.npy x.format=bfloat16 y=y.npy y.format=bfloat16 --engine simulator --out run
//
// To see the proof and the simulator object, build with -DGRAIN=1.

#include <cmath>

#include "cli/command_line.hpp"
#include "proofs/invariants.hpp"
#include "properties/ops/plan_json.hpp"
#include "properties/ops/values.hpp"
#include "properties/suite/proof_checks.hpp"
#include "reference/arithmetic.hpp"
#include "simulator/tile.hpp"

#ifndef GRAIN
#define GRAIN 4  // elements in the 8 bytes that a worker's vectors are aligned to
#endif

namespace {

using namespace exactile;

// The planner: a template on its integer type, so that the code that runs is the code that is proved.
template <class I>
struct Plan {
  I elements;
  I tile_elements;
  I worker_elements;

  I tiles() const { return ceil_div(elements, tile_elements); }
  Slice<I> tile(const I& index) const { return stepped(elements, tile_elements, index); }
  Slice<I> worker(const I& on_tile, const I& index) const { return stepped(on_tile, worker_elements, index); }
};

template <class I>
Plan<I> make_plan(const I& elements, const I& tiles, const I& workers) {
  const I tile_grains = greater<I>(1, ceil_div(ceil_div(elements, GRAIN), tiles));
  return {elements, tile_grains * GRAIN, ceil_div(tile_grains, workers) * GRAIN};
}

const auto kPlanIsSafe = [](auto& c) {
  using I = proofs::IntOf<decltype(c)>;
  const I elements = c.input("elements", 1, std::int64_t{1} << 40);
  const I tiles = c.input("tiles", 1, 4096);
  const I workers = c.input("workers", 1, 15);
  const Plan<I> plan = make_plan(elements, tiles, workers);
  c.check("only tiles that exist are used", plan.tiles() <= tiles);
  const I on_tile = plan.tile(proofs::check_coverage(c, "tile", elements, plan.tiles(),
                                                     [&](const I& i) { return plan.tile(i); }))
                        .size();
  const Slice<I> part =
      plan.worker(on_tile, proofs::check_coverage(c, "worker", on_tile, workers,
                                                  [&](const I& i) { return plan.worker(on_tile, i); }));
  if (part.size() > 0) proofs::check_aligned(c, "a worker's first byte", 2 * part.begin, 8);
};

Plan<Index> plan_of(const OpCase& c, const Machine& machine) {
  const Plan<Index> plan = make_plan(element_count(c.tensor("x").shape), machine.cores, machine.workers);
  require_tile_memory(machine, plan.tile_elements * 2 * 3);
  return plan;
}

// The kernel. It gets its pointers from the worker, so the simulator sees every range that it touches.
Code add_bfloat16(Code x, Code y) {
  const auto widen = [](Code code) { return std::bit_cast<float>(static_cast<std::uint32_t>(code << 16)); };
  const float sum = widen(x) + widen(y);
  const auto bits = std::bit_cast<std::uint32_t>(sum);
  return std::isnan(sum) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

void kernel(const Launch& launch, const OpCase& c, Outputs& outputs) {
  Device& device = launch.device;
  const Plan<Index> plan = plan_of(c, device.machine());
  const Buffer x = device.input("x", c.tensor("x").bytes);
  const Buffer y = device.input("y", c.tensor("y").bytes);
  const Buffer out = device.output("out", outputs.at("out").bytes);
  device.took(plan.elements % plan.tile_elements == 0 ? "full tiles" : "a short last tile");
  launch_tiles(device, plan.tiles(), [&](Tile& tile) {
    const Slice<Index> slice = plan.tile(tile.index());
    const Buffer local_x = tile.map_input("x", x, bytes_of(slice, 2));
    const Buffer local_y = tile.map_input("y", y, bytes_of(slice, 2));
    const Buffer local_out = tile.map_output("out", out, bytes_of(slice, 2));
    tile.compute_set([&](Worker& worker) {
      const Slice<Index> part = plan.worker(slice.size(), worker.index());
      const std::byte* a = worker.read(local_x, bytes_of(part, 2), 8);
      const std::byte* b = worker.read(local_y, bytes_of(part, 2), 8);
      std::byte* sum = worker.write(local_out, bytes_of(part, 2), 8);
      for (Index i = 0; i < part.size(); ++i)
        store_code(sum, i, 2, add_bfloat16(load_code(a, i, 2), load_code(b, i, 2)));
      worker.spend("add", static_cast<double>(part.size()));
    });
  });
}

// The reference: exact arithmetic, rounded once.
void model(const OpCase& c, Outputs& outputs) {
  const reference::Floats bfloat16("bfloat16");
  Tensor& out = outputs.at("out");
  for (Index i = 0; i < out.size(); ++i) out.set(i, bfloat16.add(c.tensor("x").at(i), c.tensor("y").at(i)));
}

Outputs outputs_of(const OpCase& c) {
  const Tensor& x = c.tensor("x");
  for (const char* key : {"x", "y"}) require_format(c.tensor(key), key, {"bfloat16"});
  require(c.tensor("y").shape == x.shape, "y must have the shape of x, {}", to_string(x.shape));
  return {{"out", Tensor{x.format, x.shape}}};
}

OpCase case_of(Index elements, Spread spread, std::uint64_t seed) {
  Random random(seed);
  const auto values = [&] { return random_floats(find_format("bfloat16"), {elements}, spread, random); };
  return {"residual_add", {{"x", values()}, {"y", values()}}};
}

OpCase draw_case(Draw& draw) {
  const Index elements = draw.between(0, 500);
  const auto spread = draw.one_of({Spread::bell, Spread::ties, Spread::anything});
  return case_of(elements, spread, draw.seed());
}

bool commutes(const OpModel& run, const OpCase& c) {
  return run(c) == run({c.op, {{"x", c.tensor("y")}, {"y", c.tensor("x")}}});
}

}  // namespace

int main(int argc, char** argv) {
  // The one declaration. Every command, check and report finds the op through it.
  register_op(
      {.name = "residual_add",
       .summary = "x + y in bfloat16",
       .source = "IEEE 754 addition, rounded to nearest even",
       .family = MachineFamily::ipu,
       .parameters = {{"x", Parameter::tensor, "bfloat16"}, {"y", Parameter::tensor, "bfloat16"}},
       .paths = {{Planner::balanced, {"full tiles", "a short last tile"}}},
       .draw = draw_case,
       .outputs = outputs_of,
       .reference = model,
       .kernel = kernel,
       .plan =
           [](const OpCase& c, Planner, const Machine& machine) {
             const Plan<Index> plan = plan_of(c, machine);
             return PlanJson{{"tiles_used", plan.tiles()},
                             {"tile_elements", plan.tile_elements},
                             {"worker_elements", plan.worker_elements}};
           },
       .laws = {{"commutes", "x + y equals y + x.", commutes}},
       .examples = {{"256x768", OpExample::real_size, "The activations of 256 tokens.",
                     [] { return case_of(Index{256} * 768, Spread::bell, 1); }}},
       .case_of_witness =
           [](const WitnessValues& witness) {
             const Index elements = witness.at("elements");
             return elements <= kMaxWitnessElements ? std::optional(case_of(elements, Spread::bell, 1))
                                                    : std::nullopt;
           }},
      {{"residual_add/balanced", "Tiles and workers cover the tensor exactly once, from aligned addresses.",
        proofs::Proof(kPlanIsSafe)}});
  return cli::main(argc, argv);
}
