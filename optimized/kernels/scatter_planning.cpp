#include <algorithm>
#include <cmath>

#include "optimized/kernels/plans.hpp"

// Chooses the tile sizes of the balanced scatter. The planner is proved for any sizes, so only speed is at
// stake.

namespace exactile {
namespace {

using Plan = ScatterPlan<Index>;
using Tiles = ScatterTiles<Index>;

/// Bounds on the cycles of the busiest core.
struct CycleBounds {
  double least;
  double most;
};

CycleBounds cycle_bounds(const Plan& plan, const Machine& machine) {
  const auto& shape = plan.shape;
  const auto real = [](Index n) { return static_cast<double>(n); };
  const auto pieces = [&](Index total, Index step) { return real(ceil_div(total, step)); };
  const auto copying = [&](double copies, double bytes) {
    return copies * machine.copy_cycles + bytes / machine.copy_bytes_per_cycle;
  };
  const auto computing = [&](double rows, Index columns) {
    return rows * pieces(columns, kRegisterLanes) * scatter_instructions(shape.has_zero_points) *
           machine.vector_cycles;
  };
  const auto channels = [&](Index columns) {
    return copying(shape.has_zero_points ? 2 : 1,
                   real(columns * (shape.scale_bytes + shape.used_zero_point_bytes())));
  };

  const auto& [core_slabs, load_slabs, rows, columns, index_window] = plan.tiles;
  const double tiles_in_slab = pieces(plan.core_rows, rows) * pieces(shape.channels, columns);
  const double loads = pieces(core_slabs, load_slabs) * tiles_in_slab;
  const double stores = real(core_slabs) * tiles_in_slab;
  const double all_rows = real(core_slabs) * real(plan.core_rows);
  const double elements = all_rows * real(shape.channels);
  // The first load and the last store overlap nothing.
  const double least =
      std::max({channels(columns) + copying(loads + 2, 2 * elements),
                computing(all_rows, shape.channels) + copying(3, 0), copying(stores + 2, elements)});

  // No pipeline is slower than one in which every tile is full and goes at the pace of its slowest stage.
  const double load =
      copying(1, 2 * real(load_slabs * rows * columns)) + (plan.reloads_channels ? channels(columns) : 0);
  const double compute = computing(real(rows), columns);
  const double store = copying(1, real(rows * columns));
  const double indices = pieces(std::min(shape.batches, core_slabs / shape.heads + 2), index_window) *
                         copying(1, real(index_window * shape.index_entry_bytes()));
  const double pace = std::max(load, real(load_slabs) * std::max(compute, store));
  const double first = load + compute + store + real(load_slabs - 1) * std::max(compute, store);
  return {least, indices + (plan.reloads_channels ? 0 : channels(columns)) + first + (loads - 1) * pace};
}

/// Both ways of splitting, with tiles from all that fits down to a row.
Plan fastest_candidate(const ScatterShape<Index>& shape, const Machine& machine, Plan best) {
  for (const Index core_slabs : {Index{1}, shape.slabs()}) {
    const Index window =
        std::min(shape.batches, std::max(core_slabs, shape.slabs() / machine.cores) / shape.heads + 2);
    const auto plan_with = [&](Index load_slabs, Index rows) {
      return plan_balanced_scatter<Index>(
          shape, vector_machine(machine),
          {core_slabs, load_slabs, rows, shape.channels, std::min<Index>(window, 64)});
    };
    const Plan largest = plan_with(shape.slabs(), shape.slab_rows());
    for (Index rows = largest.tiles.load_slabs * largest.tiles.rows; rows > 0; rows /= 2) {
      const Plan candidate = plan_with(std::max<Index>(rows / largest.core_rows, 1),
                                       ceil_div(largest.core_rows, ceil_div(largest.core_rows, rows)));
      if (cycle_bounds(candidate, machine).most < cycle_bounds(best, machine).most) best = candidate;
    }
  }
  return best;
}

/// Upstream's tile sizes are the ones to beat. With them the balanced plan does no more of anything than the
/// published one, and they are given up only for sizes whose worst case is under their best.
Plan tuned_plan(const Scatter& op, const Machine& machine) {
  const ScatterShape<Index> shape = scatter_shape(op);
  Tiles upstreams = plan_of(published_tiling(op, machine)).tiles;
  if (upstreams.columns <= 0) upstreams.columns = shape.channels;
  const Plan standard = plan_balanced_scatter(shape, vector_machine(machine), upstreams);
  const Plan challenger = fastest_candidate(shape, machine, standard);
  return cycle_bounds(challenger, machine).most <= cycle_bounds(standard, machine).least ? challenger
                                                                                         : standard;
}

}  // namespace

ScatterShape<Index> scatter_shape(const Scatter& op) {
  const int zero_point_bytes = op.in.zero_points ? op.in.zero_points->format.bytes() : 0;
  return {op.batches,
          op.heads,
          op.steps,
          op.step_size / op.channels,
          op.channels,
          op.var_steps,
          op.index_rank(),
          op.in.indices.format.bytes(),
          op.in.scales.format.bytes(),
          zero_point_bytes,
          op.has_zero_points};
}

VectorMachine<Index> vector_machine(const Machine& machine) {
  return {machine.cores, machine.memory, machine.block_count_limit, machine.block_bytes_limit};
}

PublishedScatter<Index> published_tiling(const Scatter& op, const Machine& machine) {
  return tile_published_scatter(scatter_shape(op), vector_machine(machine));
}

Plan plan_for(const Scatter& op, Planner planner, const Machine& machine) {
  if (planner == Planner::published) return plan_of(published_tiling(op, machine));
  const ScatterShape<Index> shape = scatter_shape(op);
  if (machine.memory < least_scatter_ub(shape))
    throw DoesNotFit("the scatter needs a unified buffer of {} bytes, and {} has {}", least_scatter_ub(shape),
                     machine.name, machine.memory);
  if (machine.family != MachineFamily::host) return tuned_plan(op, machine);

  // Views cost nothing, so the host takes the largest tiles, on as many threads as are worth starting.
  VectorMachine<Index> host = vector_machine(machine);
  host.cores = std::clamp<Index>(
      3 * op.in.updates.size() / std::max<Index>(machine.min_bytes_per_core / 4, 1), 1, machine.cores);
  return plan_balanced_scatter<Index>(
      shape, host,
      {shape.slabs() % host.cores == 0 || shape.slabs() > 16 * host.cores ? 1 : shape.slabs(), shape.slabs(),
       shape.slab_rows(), shape.channels, 64});
}

}  // namespace exactile
