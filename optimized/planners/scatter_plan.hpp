#pragma once

#include "optimized/planners/arithmetic.hpp"

namespace exactile {

constexpr int kUbBlock = 32;
constexpr int kQueueBuffers = 2;
constexpr int kMaxCounter = 65535;  // the vector loops count rows and registers in 16 bits
constexpr int kRegisterLanes = 64;

/// See `Scatter` for the names. `step_rows` is the rows in one step.
template <class I>
struct ScatterShape {
  I batches;
  I heads;
  I steps;
  I step_rows;
  I channels;
  I var_steps;
  I index_rank;
  I index_bytes;
  int scale_bytes;
  int zero_point_bytes;  // 0 if the tensor is left out
  bool has_zero_points;  // false for an empty one too

  I slabs() const { return batches * heads; }
  I slab_rows() const { return steps * step_rows; }
  I index_entry_bytes() const { return index_rank * index_bytes; }
  int used_zero_point_bytes() const { return has_zero_points ? zero_point_bytes : 0; }
};

template <class I>
struct VectorMachine {
  I cores;
  I ub;
  I block_count_limit;
  I block_bytes_limit;
};

/// The length of one buffer of each queue, in bytes. There is no zero-point queue if its length is 0.
template <class I>
struct ScatterBuffers {
  I indices;
  I updates;
  I scales;
  I zero_points;
  I out;

  I total() const {
    I sum = 0;
    for (const I* bytes : {&indices, &updates, &scales, &zero_points, &out})
      sum += round_up(greater<I>(*bytes, 0), kUbBlock);
    return sum * kQueueBuffers;
  }
};

/// The sizes that decide how fast a plan runs.
template <class I>
struct ScatterTiles {
  I core_slabs;
  I load_slabs;  // more than one only if a tile is a whole slab
  I rows;        // one, if a tile is part of a row
  I columns;
  I index_window;  // batches whose indices one copy loads
};

/// What the one scatter kernel runs. Cores form a grid: groups of slabs, by parts of each slab's rows.
template <class I>
struct ScatterPlan {
  ScatterShape<I> shape;
  ScatterTiles<I> tiles;
  I core_rows = 0;
  I slab_groups = 0;
  I row_parts = 0;
  ScatterBuffers<I> buffers{};
  bool reloads_channels = false;  // scales and zero points come again with every tile

  // Upstream's habits.
  bool loads_all_indices = false;
  bool reloads_index_each_slab = false;
  I chunk_field = 1;  // the loop size that its kernel is handed, which need not be positive
  int zero_point_load_bytes = shape.used_zero_point_bytes();  // for each channel

  I cores() const { return slab_groups * row_parts; }
  Slice<I> slabs_of(const I& group) const { return stepped(shape.slabs(), tiles.core_slabs, group); }
  Slice<I> rows_of(const I& part) const { return stepped(shape.slab_rows(), core_rows, part); }
  /// Elements from the start of one row to the next in the UB.
  static I pitch(const I& columns) { return round_up(columns, kUbBlock); }
};

// The balanced planner, in stages. `wanted` comes from a tuner, and each stage cuts it down to what fits, so
// the plan is sound whatever the tuner asks for.

template <class I>
ScatterPlan<I> split_among_cores(const ScatterShape<I>& shape, const I& cores,
                                 const ScatterTiles<I>& wanted) {
  ScatterPlan<I> plan{shape, wanted};
  plan.tiles.core_slabs = greater(lesser(wanted.core_slabs, shape.slabs()), ceil_div(shape.slabs(), cores));
  plan.slab_groups = ceil_div(shape.slabs(), plan.tiles.core_slabs);
  plan.core_rows = ceil_div(shape.slab_rows(), cores / plan.slab_groups);
  plan.row_parts = ceil_div(shape.slab_rows(), plan.core_rows);
  plan.tiles.load_slabs = lesser(wanted.load_slabs, plan.tiles.core_slabs);
  plan.tiles.rows = lesser(wanted.rows, plan.core_rows);
  return plan;
}

/// The UB blocks for the scales and zero points of 32 channels. Each row of them takes three more.
template <class I>
int channel_blocks(const ScatterShape<I>& shape) {
  return shape.scale_bytes + shape.used_zero_point_bytes();
}

/// Sizes the indices and the width of a tile. Returns how many UB blocks are left for each block of channels.
template <class I>
I fit_columns(ScatterPlan<I>& plan, const VectorMachine<I>& machine) {
  const ScatterShape<I>& shape = plan.shape;
  ScatterTiles<I>& tiles = plan.tiles;
  const int one_row = 3 + channel_blocks(shape);
  const I half_ub = machine.ub / (kQueueBuffers * kUbBlock);
  const I index_room = lesser<I>(half_ub - one_row, machine.block_bytes_limit / kUbBlock);
  tiles.index_window = lesser<I>(tiles.index_window, index_room * kUbBlock / shape.index_entry_bytes());
  plan.buffers.indices = round_up<I>(tiles.index_window * shape.index_entry_bytes(), kUbBlock);

  const I room = half_ub - plan.buffers.indices / kUbBlock;
  const I longest_copy = lesser<I>(machine.block_bytes_limit / 4, kMaxCounter * kRegisterLanes);
  tiles.columns =
      lesser(lesser(shape.channels, tiles.columns), lesser<I>(room / one_row * kUbBlock, longest_copy));
  return room / ceil_div(tiles.columns, kUbBlock);
}

template <class I>
void fit_rows(ScatterPlan<I>& plan, const VectorMachine<I>& machine, const I& blocks_left) {
  const ScatterShape<I>& shape = plan.shape;
  ScatterTiles<I>& tiles = plan.tiles;
  const I room = blocks_left - channel_blocks(shape);
  const I most_rows = lesser<I>(machine.block_count_limit, kMaxCounter);
  plan.reloads_channels = static_cast<bool>(tiles.columns < shape.channels);
  tiles.rows = plan.reloads_channels ? I(1) : lesser(tiles.rows, lesser<I>(room / 3, most_rows));
  const bool whole_slabs = !plan.reloads_channels && tiles.rows >= shape.slab_rows();
  tiles.load_slabs =
      whole_slabs ? lesser<I>(tiles.load_slabs, lesser<I>((room - tiles.rows) / 2, most_rows) / tiles.rows)
                  : I(1);

  const I pitch = plan.pitch(tiles.columns);
  plan.buffers = {plan.buffers.indices, 2 * tiles.load_slabs * tiles.rows * pitch, pitch * shape.scale_bytes,
                  pitch * shape.used_zero_point_bytes(), tiles.rows * pitch};
}

/// It needs a UB of `least_scatter_ub` bytes.
template <class I>
ScatterPlan<I> plan_balanced_scatter(const ScatterShape<I>& shape, const VectorMachine<I>& machine,
                                     const ScatterTiles<I>& wanted) {
  ScatterPlan<I> plan = split_among_cores(shape, machine.cores, wanted);
  fit_rows(plan, machine, fit_columns(plan, machine));
  return plan;
}

template <class I>
int least_scatter_ub(const ScatterShape<I>& shape) {
  return kQueueBuffers * kUbBlock * (4 + channel_blocks(shape));
}

}  // namespace exactile
