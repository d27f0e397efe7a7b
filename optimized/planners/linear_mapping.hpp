#pragma once

#include "optimized/planners/arithmetic.hpp"

namespace exactile {

/// Part `index` of `items` cut into `parts` at multiples of `grain`. Parts differ by at most one grain.
template <class I>
Slice<I> even_share(const I& items, const I& grain, const I& parts, const I& index) {
  const I grains = ceil_div(items, grain);
  const auto boundary = [&](const I& part) { return lesser<I>(items, part * grains / parts * grain); };
  return {boundary(index), boundary(index + 1)};
}

/// Poplibs' linear tile mapping (poputil/TileMapping.cpp).
template <class I>
struct LinearMapping {
  I items;
  I grain;
  I tiles;  // those used

  Slice<I> slice(const I& tile) const { return even_share(items, grain, tiles, tile); }
  /// No tile has more items than this.
  I most_items() const { return tiles == 0 ? I(0) : ceil_div(ceil_div(items, grain), tiles) * grain; }
};

template <class I>
LinearMapping<I> map_linearly(const I& items, const I& grain, const I& tiles, const I& min_items_per_tile) {
  if (items == 0) return {items, grain, 0};
  const I grains = ceil_div(items, grain);
  I grains_per_tile = ceil_div(grains, tiles);
  if (min_items_per_tile > 0) {
    const I worthwhile_tiles = greater<I>(1, grains / ceil_div(min_items_per_tile, grain));
    grains_per_tile = greater(grains_per_tile, ceil_div(grains, worthwhile_tiles));
  }
  return {items, grain, ceil_div(grains, grains_per_tile)};
}

/// What a planner for IPU-style kernels needs to know of the machine.
template <class I>
struct TileMachine {
  I tiles;
  I workers;
  I memory;
  I min_bytes_per_tile;  // only the host has one, and its memory has no limit
  I repeat_limit;
  I field_limit;
};

/// Vertices take 8-byte aligned vectors, and tile memory is handed out in that unit.
constexpr int kVectorAlignment = 8;

}  // namespace exactile
