#pragma once

#include "optimized/planners/linear_mapping.hpp"
#include "optimized/planners/planner.hpp"
#include "proofs/invariants.hpp"

// What the proofs of IPU-style planners share.

namespace exactile::proofs {

constexpr std::int64_t kMaxExtent = std::int64_t{1} << 31;
constexpr std::int64_t kMaxTensor = std::int64_t{1} << 48;
constexpr std::int64_t kMaxCores = 1 << 14;
constexpr std::int64_t kMaxWorkers = 15;

/// Any machine that a machine file can describe, and the host.
template <class Context>
TileMachine<IntOf<Context>> any_tile_machine(Context& c, std::int64_t least_workers = 1,
                                             std::int64_t most_workers = kMaxWorkers) {
  return {c.input("tiles", 1, kMaxCores),         c.input("workers", least_workers, most_workers),
          c.input("memory", 1, kMaxTensor),       c.input("min bytes a tile", 0, 1 << 30),
          c.input("repeat limit", 2, kMaxTensor), c.input("field limit", 16, kMaxTensor)};
}

/// The same without the host, which has no memory limit to meet.
template <class Context>
TileMachine<IntOf<Context>> any_ipu(Context& c, std::int64_t least_workers = 1,
                                    std::int64_t most_workers = kMaxWorkers) {
  TileMachine<IntOf<Context>> machine = any_tile_machine(c, least_workers, most_workers);
  c.assume("the machine is not the host", machine.min_bytes_per_tile == 0);
  machine.min_bytes_per_tile = 0;
  return machine;
}

/// Upstream's planners are written for IPUs with six workers.
template <class Context>
TileMachine<IntOf<Context>> any_machine_for(Context& c, Planner planner) {
  return planner == Planner::balanced ? any_tile_machine(c) : any_ipu(c, 6, 6);
}

/// A mapping's slices are `even_share` over its tile count, so `mapping/even-share` gives their coverage,
/// alignment and size from what is claimed here.
template <class Context, class I = IntOf<Context>>
void check_mapping(Context& c, const LinearMapping<I>& mapping, const I& items, const I& tiles) {
  c.check("the mapping is of the whole tensor", mapping.items == items);
  c.lemma("the mapping uses some tiles, and only ones that exist",
          (mapping.tiles <= tiles) & ((mapping.tiles >= 1) | (items == 0)), {{"tiles used", mapping.tiles}});
}

/// The step that lets the solver bound an `even_share`.
template <class Context, class I = IntOf<Context>>
void note_even_share(Context& c, const I& grains, const I& parts, const I& part) {
  c.lemma("an even share has at most the mean number of grains, rounded up",
          (part + 1) * grains / parts - part * grains / parts <= ceil_div(grains, parts));
}

/// The workers cover a tile's items exactly once, from multiples of the grain. Returns any one's slice.
template <class Context, class SliceOf, class I = IntOf<Context>>
Slice<I> check_workers(Context& c, const I& items, const I& grain, const I& workers, SliceOf slice_of) {
  const I worker = check_coverage(c, "worker", items, workers, slice_of);
  const Slice<I> slice = slice_of(worker);
  if (slice.size() > 0) check_aligned(c, "the start of a worker's slice", slice.begin, grain);
  note_even_share(c, ceil_div(items, grain), workers, worker);
  return slice;
}

constexpr const char* kBalanced = "no worker has more than an even share, rounded up to a grain";

template <class Context, class I = IntOf<Context>>
void check_balance(Context& c, const Slice<I>& slice, const I& items, const I& grain, const I& workers) {
  const I fair = ceil_div(ceil_div(items, grain), workers) * grain;
  c.check(kBalanced, slice.size() <= fair, {{"share", slice.size()}, {"even share", fair}});
}

}  // namespace exactile::proofs
