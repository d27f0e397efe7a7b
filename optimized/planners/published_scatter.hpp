#pragma once

#include <array>

#include "optimized/planners/scatter_plan.hpp"

// The arithmetic of Ascend's arch35 tiler for QuantUpdateScatter (hicann/ops-nn @e5c3fa93).

namespace exactile {

/// 16 KiB, and the 1144 bytes of the host's tiling object rounded up to a block.
constexpr int kPublishedReserve = 16384 + 1152;

/// How a stretch of work is cut: `times` full tiles and a tail. Each is given in elements and in repeats.
template <class I>
struct InnerLoop {
  I times = 0;
  I tail = 0;
  I full_repeats = 0;
  I tail_repeats = 0;
};

template <class I>
struct PublishedScatter {
  ScatterShape<I> shape;
  std::array<bool, 6> in_mode{};  // each mode's own condition, so that a proof can show exactly one holds
  int mode = 0;
  I cores = 0;
  I each = 0;
  I last = 0;
  I loop_elements = 0;
  InnerLoop<I> loop;
  InnerLoop<I> last_core_loop;

  bool splits_steps() const { return mode == 3 || mode == 4; }
  bool cuts_rows() const { return mode == 4 || mode == 6; }
  I aligned_channels() const { return round_up(shape.channels, kUbBlock); }
  I chunk() const { return loop.times != 0 ? loop_elements : loop.tail; }

  /// In upstream's serialised order.
  std::array<I, 29> fields() const {
    const auto& s = shape;
    const I step_size = s.step_rows * s.channels;
    return {cores,
            each,
            last,
            s.steps * step_size,
            s.var_steps * step_size,
            s.batches * s.index_rank,
            s.heads,
            s.var_steps,
            step_size,
            loop_elements,
            loop.times,
            loop.tail,
            s.index_rank,
            s.channels,
            s.has_zero_points ? s.channels : I(0),
            last_core_loop.times,
            last_core_loop.tail,
            loop.full_repeats,
            last_core_loop.full_repeats,
            loop.tail_repeats,
            last_core_loop.tail_repeats,
            s.heads * s.steps * step_size,
            s.heads * s.var_steps * step_size,
            s.batches,
            s.heads,
            s.steps,
            step_size,
            s.channels,
            aligned_channels()};
  }
};

template <class I>
PublishedScatter<I> tile_published_scatter(const ScatterShape<I>& shape, const VectorMachine<I>& machine) {
  PublishedScatter<I> t{shape};
  const I budget = machine.ub - kPublishedReserve;
  const I step_elements = shape.step_rows * t.aligned_channels();
  const I channel_bytes = kQueueBuffers * t.aligned_channels() * (shape.scale_bytes + shape.zero_point_bytes);
  // Upstream multiplies by the double 2/3 (or 2/5 to 2/11) and truncates, which is the same up to 2^24.
  const auto updates_share = [&](const I& set_aside) {
    return greater<I>(0, budget - set_aside - channel_bytes) * 2 / 3;
  };
  const I slab_room =
      updates_share(kQueueBuffers * round_up<I>(shape.batches * shape.index_entry_bytes(), kUbBlock));
  const I tile_elements = updates_share(kUbBlock) / kUbBlock * 8;

  const I slab_bytes = 4 * shape.steps * step_elements;
  const bool slab_fits = static_cast<bool>(slab_bytes <= slab_room);
  const bool all_fit = slab_fits && slab_bytes * ceil_div(shape.slabs(), machine.cores) <= slab_room;
  const bool few_slabs = !slab_fits && shape.slabs() < shape.steps;
  const bool step_fits = !slab_fits && tile_elements > step_elements;
  t.in_mode = {all_fit,
               slab_fits && !all_fit,
               few_slabs && step_fits,
               few_slabs && !step_fits,
               !slab_fits && !few_slabs && step_fits,
               !slab_fits && !few_slabs && !step_fits};
  t.mode = 1 + static_cast<int>(std::ranges::find(t.in_mode, true) - t.in_mode.begin());

  const I units = t.splits_steps() ? shape.steps : shape.slabs();
  t.each = ceil_div(units, machine.cores);
  t.cores = ceil_div(units, t.each);
  t.last = units - t.each * (t.cores - 1);

  if (t.cuts_rows()) {
    // Not clamped: on a small UB this is zero or negative, and the tiler still reports success.
    t.loop_elements =
        (budget - kUbBlock) * 2 / (3 + shape.scale_bytes + shape.used_zero_point_bytes()) / kUbBlock * 8;
    if (t.loop_elements != 0) t.loop = {shape.channels / t.loop_elements, shape.channels % t.loop_elements};
  } else if (!slab_fits) {
    const I repeats = tile_elements / step_elements;
    // Mode 5 counts how many steps fit, and then moves that many rows.
    const I& unit = t.mode == 3 ? step_elements : shape.channels;
    const auto cut = [&](const I& work) {
      return InnerLoop<I>{work / repeats, work % repeats * unit, repeats, work % repeats};
    };
    t.loop_elements = repeats * unit;
    t.loop = cut(t.mode == 3 ? t.each : shape.slab_rows());
    if (t.mode == 3) t.last_core_loop = cut(t.last);
  }
  return t;
}

/// What upstream's six kernels do with those fields.
template <class I>
ScatterPlan<I> plan_of(const PublishedScatter<I>& t) {
  const ScatterShape<I>& s = t.shape;
  const I pitch = t.aligned_channels();
  ScatterPlan<I> plan{
      s, {t.each, 1, s.slab_rows(), s.channels, 1}, s.slab_rows(), t.cores, 1, {}, t.cuts_rows()};
  if (t.splits_steps()) {
    plan.tiles.core_slabs = s.slabs();
    plan.core_rows = t.each * s.step_rows;
    plan.slab_groups = 1;
    plan.row_parts = t.cores;
  }
  if (t.mode == 1) plan.tiles.load_slabs = t.each;
  if (t.mode == 3 || t.mode == 5) {
    plan.tiles.rows = t.mode == 3 ? t.loop.full_repeats * s.step_rows : t.loop.full_repeats;
    if (s.has_zero_points) plan.zero_point_load_bytes = s.scale_bytes;
  }
  if (t.cuts_rows()) {
    plan.tiles.rows = 1;
    plan.tiles.columns = t.chunk();
    plan.chunk_field = t.loop_elements;
  }
  plan.loads_all_indices = t.mode <= 2;
  plan.reloads_index_each_slab = t.mode >= 5;
  if (plan.loads_all_indices) plan.tiles.index_window = s.batches;

  const I tile = t.cuts_rows() ? plan.tiles.columns : plan.tiles.rows * pitch;
  const I channels = t.cuts_rows() || t.mode == 2 ? plan.tiles.columns : pitch;
  plan.buffers = {plan.loads_all_indices ? s.batches * s.index_entry_bytes() : I(kUbBlock),
                  2 * plan.tiles.load_slabs * tile, channels * s.scale_bytes,
                  channels * s.used_zero_point_bytes(), tile};
  return plan;
}

}  // namespace exactile
