#pragma once

#include "core/ops/blocking.hpp"
#include "optimized/planners/arithmetic.hpp"

namespace exactile {

/// A blocked tensor and its scales as rows for `plan_rows`, such that no element's scale is in another row.
/// The last row may have fewer elements. Shared scales have no rows: every tile holds them all.
template <class I>
struct BlockRows {
  I rows;
  I row_elements;
  I row_scales;
};

template <class I>
BlockRows<I> block_rows(const Blocking<I>& b) {
  if (b.is_shared) return {b.elements(), 1, 0};
  if (b.outer == 1 || b.extent % b.block == 0) return {b.outer * b.blocks(), b.block * b.width, b.width};
  // Short blocks recur, so only whole slabs are all of one size.
  return {b.outer, b.extent * b.width, b.blocks() * b.width};
}

}  // namespace exactile
