#pragma once

#include "optimized/planners/linear_mapping.hpp"
#include "optimized/planners/planner.hpp"

namespace exactile {

/// Upstream's ceil(n / 6), as a 32-bit multiply and a shift.
template <class I>
I blocks_per_worker(const I& blocks) {
  return wrap_unsigned<I>((blocks + 5) * 43691, 32) / (1 << 18);
}

/// Its twin for halves, 2 · ceil(n / 12): an even count keeps two workers out of one word.
template <class I>
I block_pairs_per_worker(const I& blocks) {
  return wrap_unsigned<I>((blocks + 11) * 43691, 32) / (1 << 19) * 2;
}

/// Tile memory for B, the data and, out of place, the result.
template <class I>
I broadcast_memory(const I& b_bytes, const I& blocks, bool in_place) {
  return round_up(b_bytes, kVectorAlignment) +
         round_up<I>(b_bytes * blocks, kVectorAlignment) * (in_place ? 1 : 2);
}

template <class I>
struct BroadcastShape {
  I slices;
  I blocks;  // in each slice
  I length;  // of a block
  int element_bytes;
  bool in_place;
};

/// The 1D form. A tile has whole slices, or some blocks of one, and runs them as one vertex or several.
/// Each vertex has its own aligned vectors.
template <class I>
struct BroadcastPlan {
  Planner planner;
  BroadcastShape<I> shape;
  I slice_groups;
  I block_groups;
  I workers;
  I vertex_slices;
  I vertex_blocks;
  int block_grain;  // blocks that make whole words

  I tiles() const { return slice_groups * block_groups; }
  Slice<I> slices_of(const I& slice_group) const {
    return even_share<I>(shape.slices, 1, slice_groups, slice_group);
  }
  Slice<I> blocks_of(const I& block_group) const {
    return even_share<I>(shape.blocks, 1, block_groups, block_group);
  }

  /// A worker's blocks in each slice of a vertex that has `blocks`.
  Slice<I> worker_blocks(const I& blocks, const I& worker) const {
    if (planner == Planner::balanced) return even_share<I>(blocks, block_grain, workers, worker);
    return stepped(blocks,
                   shape.element_bytes == 4 ? blocks_per_worker(blocks) : block_pairs_per_worker(blocks),
                   worker);
  }

  /// Upstream's float worker exits only if it starts *past* the end. One that starts at the end steps its
  /// pointers with loads, and between slices those read the word after the data.
  bool makes_stray_load(const I& slices, const I& blocks, const I& worker) const {
    return planner == Planner::published && shape.element_bytes == 4 && slices > 1 &&
           worker * blocks_per_worker(blocks) == blocks;
  }

  /// No tile needs more than if each of its slices were a vertex of its own for each run of blocks.
  I tile_memory() const {
    if (block_groups == 0) return 0;
    const I blocks = ceil_div(shape.blocks, block_groups);
    const I b_bytes = shape.length * shape.element_bytes;
    const int copies = shape.in_place ? 1 : 2;
    const I vertex_overhead = b_bytes + (copies + 1) * kVectorAlignment;
    return ceil_div(shape.slices, slice_groups) *
           (blocks * b_bytes * copies + ceil_div(blocks, vertex_blocks) * vertex_overhead);
  }
};

template <class I>
BroadcastPlan<I> plan_broadcast(Planner planner, const BroadcastShape<I>& shape,
                                const TileMachine<I>& machine) {
  // Poplibs' default mapping gives a tile at least 128 bytes.
  const I min_bytes = planner == Planner::published ? I(128) : greater<I>(machine.min_bytes_per_tile / 2, 1);
  const I bytes = shape.slices * shape.blocks * shape.length * shape.element_bytes;
  const I tiles = greater<I>(1, lesser(machine.tiles, bytes / min_bytes));
  const I slice_groups = lesser(shape.slices, tiles);
  const I block_groups = lesser(shape.blocks, tiles / slice_groups);

  // A worker's blocks are one hardware loop.
  const I field_limit =
      planner == Planner::published ? lesser<I>(machine.field_limit, 65535) : machine.field_limit;
  const I vertex_blocks = lesser<I>(field_limit, machine.workers * (machine.repeat_limit / 2 * 2));
  // With an odd count of halves in a block, the next slice could start in the middle of a word.
  const int block_grain = shape.element_bytes == 2 && shape.length % 2 == 1 ? 2 : 1;
  const bool merges_slices = block_grain == 1 && shape.blocks <= vertex_blocks;
  return {planner,       shape,           slice_groups,
          block_groups,  machine.workers, merges_slices ? machine.field_limit + 1 : I(1),
          vertex_blocks, block_grain};
}

/// The 2D form: whole rows to a tile, and whole rows to a worker.
template <class I>
struct WorklistPlan {
  Planner planner;
  LinearMapping<I> mapping;  // of rows
  I workers;
  I vertex_rows;
  I row_blocks;  // a row with more is run as several

  /// Upstream's 2D vertex is one worker.
  Slice<I> worker_rows(const I& tile_rows, const I& worker) const {
    return planner == Planner::balanced ? even_share<I>(tile_rows, 1, workers, worker)
                                        : stepped<I>(tile_rows, tile_rows, worker);
  }
};

template <class I>
WorklistPlan<I> plan_worklist(Planner planner, const I& rows, const I& bytes, const TileMachine<I>& machine) {
  const I tiles =
      greater<I>(1, lesser<I>(machine.tiles, bytes / greater<I>(machine.min_bytes_per_tile / 2, 1)));
  return {planner, map_linearly<I>(rows, 1, tiles, 0), machine.workers, machine.field_limit + 1,
          lesser(machine.field_limit, machine.repeat_limit)};
}

}  // namespace exactile
