#pragma once

#include "core/ops/broadcast.hpp"
#include "core/ops/decompress.hpp"
#include "core/ops/scatter.hpp"
#include "optimized/kernels/tile_machine.hpp"
#include "optimized/planners/broadcast_plan.hpp"
#include "optimized/planners/decompress_plan.hpp"
#include "optimized/planners/published_scatter.hpp"

// The plan that each kernel runs for an op on a machine. None of these reads a tensor's data.

namespace exactile {

DecompressPlan<Index> plan_for(const Decompress& op, Planner planner, const Machine& machine);
BroadcastPlan<Index> plan_for(const Broadcast& op, bool in_place, Planner planner, const Machine& machine);
WorklistPlan<Index> worklist_plan_for(const Broadcast& op, Planner planner, const Machine& machine);

ScatterShape<Index> scatter_shape(const Scatter& op);
VectorMachine<Index> vector_machine(const Machine& machine);
PublishedScatter<Index> published_tiling(const Scatter& op, const Machine& machine);
ScatterPlan<Index> plan_for(const Scatter& op, Planner planner, const Machine& machine);

/// Vector instructions for each register of a row: load, widen, scale, add the zero point, narrow and store.
inline int scatter_instructions(bool has_zero_points) { return has_zero_points ? 6 : 5; }

inline void require_six_workers(Planner planner, const Machine& machine) {
  if (planner == Planner::published && machine.workers != kPublishedWorkers)
    throw DoesNotFit("the published planner is written for six workers, and {} has {}", machine.name,
                     machine.workers);
}

}  // namespace exactile
