#pragma once

#include <tuple>

#include "optimized/planners/scatter_plan.hpp"
#include "proofs/tile_claims.hpp"

// What the scatter kernel needs of any plan. Its loops and its grid are `stepped`, which `mapping/stepped`
// proves.

namespace exactile::proofs {

constexpr const char* kScatterProgress = "every loop makes progress";
constexpr const char* kZeroPointLength = "the zero-point load has the length of the zero points";
constexpr const char* kBlockCount = "a copy's block count";

template <class Context, class I = IntOf<Context>>
ScatterShape<I> any_scatter_shape(Context& c, int scale_bytes, int zero_point_bytes, bool has_zero_points) {
  const I batches = c.input("batches", 1, kMaxExtent);
  const I heads = c.input("heads", 1, kMaxTensor);
  const I steps = c.input("steps", 1, kMaxExtent);
  const I step_rows = c.input("rows in a step", 1, kMaxTensor);
  const I channels = c.input("channels", 1, kMaxExtent);
  c.assume_product("updates has at most 2^48 elements", {batches, heads, steps, step_rows, channels},
                   kMaxTensor);
  // Planners see only the size of an index entry, so one input stands for both ranks and both widths.
  return {batches,
          heads,
          steps,
          step_rows,
          channels,
          steps,
          1,
          c.input("index entry bytes", 4, 16),
          scale_bytes,
          zero_point_bytes,
          has_zero_points};
}

template <class Context, class I = IntOf<Context>>
void check_scatter_grid(Context& c, const ScatterPlan<I>& plan, const I& cores) {
  c.check("the grid uses only cores that exist",
          (plan.slab_groups >= 1) & (plan.row_parts >= 1) & (plan.cores() <= cores));
  const auto just_covers = [](const I& total, const I& step, const I& pieces) {
    return ((pieces - 1) * step < total) & (total <= pieces * step);
  };
  c.check("the cores cover every slab exactly once",
          just_covers(plan.shape.slabs(), plan.tiles.core_slabs, plan.slab_groups));
  c.check("the cores cover every row exactly once",
          just_covers(plan.shape.slab_rows(), plan.core_rows, plan.row_parts));
}

template <class Context, class I = IntOf<Context>>
void check_scatter_buffers(Context& c, const ScatterPlan<I>& plan, const I& ub) {
  const auto& [shape, tiles, buffers] = std::tie(plan.shape, plan.tiles, plan.buffers);
  c.lemma(kScatterProgress,
          (tiles.load_slabs >= 1) & (tiles.rows >= 1) & (tiles.columns >= 1) & (tiles.index_window >= 1),
          {{"columns", tiles.columns}});
  c.check(
      "each copy is of rows that lie end to end",
      ((tiles.columns == shape.channels) |
       ((tiles.rows == 1) & plan.reloads_channels & (tiles.columns < shape.channels))) &
          ((tiles.load_slabs == 1) | ((tiles.columns == shape.channels) & (tiles.rows >= shape.slab_rows()) &
                                      (plan.core_rows >= shape.slab_rows()))));
  if (tiles.columns < 1) return;
  const I pitch = plan.pitch(tiles.columns);
  check_aligned(c, "a row in the UB", pitch, kUbBlock);
  const auto holds = [&](const char* what, const I& length, const I& needed) {
    c.check(std::string("a buffer holds ") + what, needed <= length,
            {{"needed", needed}, {"length", length}});
  };
  holds("the updates", buffers.updates, 2 * ((tiles.load_slabs * tiles.rows - 1) * pitch + tiles.columns));
  holds("the results", buffers.out, (tiles.rows - 1) * pitch + tiles.columns);
  holds("the scales", buffers.scales, tiles.columns * shape.scale_bytes);
  holds("the zero points", buffers.zero_points, tiles.columns * shape.used_zero_point_bytes());
  holds("the indices", buffers.indices, tiles.index_window * shape.index_entry_bytes());
  c.check("the buffers fit the unified buffer", buffers.total() <= ub,
          {{"needed", buffers.total()}, {"ub", ub}});
}

template <class Context, class I = IntOf<Context>>
void check_scatter_fields(Context& c, const ScatterPlan<I>& plan, const VectorMachine<I>& machine) {
  const ScatterTiles<I>& tiles = plan.tiles;
  check_field(c, kBlockCount, tiles.load_slabs * tiles.rows, machine.block_count_limit);
  check_field(c, "a copy's block length", 4 * tiles.columns, machine.block_bytes_limit);
  check_field(c, "the index copy's length", tiles.index_window * plan.shape.index_entry_bytes(),
              machine.block_bytes_limit);
  check_field(c, "the row counter", tiles.rows, kMaxCounter);
  check_field(c, "the register counter", ceil_div(tiles.columns, kRegisterLanes), kMaxCounter);
}

}  // namespace exactile::proofs
