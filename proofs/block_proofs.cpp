#include "optimized/planners/block_plan.hpp"
#include "proofs/planner_proofs.hpp"
#include "proofs/tile_claims.hpp"

namespace exactile::proofs {
namespace {

template <class Context, class I = IntOf<Context>>
Blocking<I> any_blocking(Context& c, bool is_shared) {
  const Blocking<I> b{c.input("outer", 1, kMaxTensor), c.input("extent", 1, kMaxTensor),
                      c.input("block", 1, kMaxTensor), c.input("width", 1, kMaxTensor), is_shared};
  c.assume("a block is no longer than the axis, to which a longer one is cut", b.block <= b.extent);
  c.assume_product("the tensor has at most 2^48 elements", {b.outer, b.extent, b.width}, kMaxTensor);
  c.lemma("there are no more blocks than steps", b.blocks() <= b.extent);
  return b;
}

const auto kRows = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const Blocking<I> b = any_blocking(c, false);
  const BlockRows<I> cut = block_rows(b);
  if (b.extent % b.block == 0) {
    c.reach("whole blocks");
  } else {
    c.reach(b.outer == 1 ? "a short last block" : "a short block in every slab");
  }
  c.check("the rows cover the elements, and only the last is short",
          ((cut.rows - 1) * cut.row_elements < b.elements()) & (b.elements() <= cut.rows * cut.row_elements));
  c.check("the rows cover the scales exactly once", cut.rows * cut.row_scales == b.scales());

  const I slab = c.index("slab", b.outer);
  const I step = c.index("step", b.extent);
  const I lane = c.index("lane", b.width);
  c.lemma("a step is in a block that exists", step / b.block < b.blocks());
  const I row = cut.rows == b.outer ? slab : slab * b.blocks() + step / b.block;
  const I element = (slab * b.extent + step) * b.width + lane - row * cut.row_elements;
  const I scale = b.scale_at(slab, step, lane) - row * cut.row_scales;
  c.check("every element is in the same row as its scale",
          (row < cut.rows) & (element >= 0) & (element < cut.row_elements) & (scale >= 0) &
              (scale < cut.row_scales),
          {{"row", row}, {"element in the row", element}, {"scale in the row", scale}});
};

const auto kShared = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const Blocking<I> b = any_blocking(c, true);
  const BlockRows<I> cut = block_rows(b);
  c.check("the rows cover the elements exactly once", cut.rows * cut.row_elements == b.elements());
  const I step = c.index("step", b.extent);
  c.lemma("a step is in a block that exists", step / b.block < b.blocks());
  const I scale = b.scale_at(c.index("slab", b.outer), step, c.index("lane", b.width));
  c.check("every tile holds every element's scale",
          (cut.row_scales == 0) & (scale >= 0) & (scale < b.scales()));
};

}  // namespace

std::vector<PlannerProof> block_proofs() {
  return {
      {"blocks/balanced/rows",
       "For the block formats: cutting a tensor into rows covers it, and never parts an element from its "
       "scale.",
       Proof(kRows, {"whole blocks", "a short last block", "a short block in every slab"})},
      {"blocks/balanced/shared-scales",
       "With a scale for the tensor or for each index of an axis, every tile has them all.", Proof(kShared)}};
}

}  // namespace exactile::proofs
