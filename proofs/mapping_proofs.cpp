#include "optimized/planners/convert_plan.hpp"
#include "proofs/planner_proofs.hpp"
#include "proofs/tile_claims.hpp"

namespace exactile::proofs {
namespace {

const auto kEvenShare = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const LinearMapping<I> mapping{c.input("items", 0, kMaxTensor), c.input("grain", 1, 1 << 12), c.input("parts", 1, 1 << 14)};
  const I part = check_coverage(c, "part", mapping.items, mapping.tiles, [&](const I& i) { return mapping.slice(i); });
  const Slice<I> slice = mapping.slice(part);
  if (slice.size() > 0) check_aligned(c, "the start of a share", slice.begin, mapping.grain);
  const I grains = ceil_div(mapping.items, mapping.grain);
  c.lemma("no share has more grains than the mean, rounded up",
          (part + 1) * grains / mapping.tiles - part * grains / mapping.tiles <= ceil_div(grains, mapping.tiles));
  c.check("no share exceeds an even one by a whole grain", slice.size() <= mapping.most_items());
};

const auto kConvert = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const ElementBytes bytes{c.choose("input bytes", {1, 2, 4, 8}), c.choose("output bytes", {1, 2, 4, 8}), c.choose("random bytes", {0, 4})};
  const I elements = c.input("elements", 0, kMaxTensor);
  const TileMachine<I> machine = any_tile_machine(c);
  const ConvertPlan<I> plan = plan_convert(elements, bytes, machine);
  c.check("the plan maps every element", plan.mapping.items == elements);
  check_tile_count(c, plan.mapping, machine.tiles);
  for (const int size : {bytes.in, bytes.out, bytes.random}) {
    check_aligned(c, "a grain of each vector", plan.mapping.grain * size, kVectorAlignment);
  }
  c.check("what is within the stated capacity is accepted",
          (elements > convert_capacity(bytes, machine)) | (plan.tile_memory() <= machine.memory));
};

}  // namespace

std::vector<PlannerProof> mapping_proofs() {
  return {
      {"mapping/even-share", "Cutting a tensor among tiles, or a tile's slice among workers, covers it exactly once, on grain boundaries and evenly.", Proof(kEvenShare)},
      {"convert/balanced", "The conversion planner's mapping fits the machine, and its grain keeps every vector aligned and each word to one worker.", Proof(kConvert)},
  };
}

}  // namespace exactile::proofs
