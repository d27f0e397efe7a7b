#pragma once

#include "optimized/planners/linear_mapping.hpp"
#include "proofs/invariants.hpp"

// What the proofs of IPU-style planners share.

namespace exactile::proofs {

constexpr std::int64_t kMaxExtent = std::int64_t{1} << 31;
constexpr std::int64_t kMaxTensor = std::int64_t{1} << 48;

/// Any machine that a machine file can describe, and the host.
template <class Context>
TileMachine<IntOf<Context>> any_tile_machine(Context& c) {
  return {c.input("tiles", 1, 1 << 14),           c.input("workers", 1, 15),
          c.input("memory", 1, kMaxTensor),       c.input("min bytes a tile", 0, 1 << 30),
          c.input("repeat limit", 2, kMaxTensor), c.input("field limit", 2, kMaxTensor)};
}

/// All that other proofs use of a mapping: it is over no more tiles than there are, nor than there are grains.
template <class Context, class I = IntOf<Context>>
void check_tile_count(Context& c, const LinearMapping<I>& mapping, const I& tiles) {
  c.lemma("the mapping uses only tiles that exist, and none for nothing",
          (mapping.tiles >= 0) & (mapping.tiles <= tiles) & (mapping.tiles <= ceil_div(mapping.items, mapping.grain)) &
              ((mapping.tiles >= 1) | (mapping.items == 0)));
}

}  // namespace exactile::proofs
