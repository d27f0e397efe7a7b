#pragma once

#include <nlohmann/json.hpp>

#include "optimized/kernels/tile_machine.hpp"
#include "optimized/planners/row_plan.hpp"

namespace exactile {

using PlanJson = nlohmann::ordered_json;

inline PlanJson slice_json(const Slice<Index>& slice, Index offset = 0) {
  return {offset + slice.begin, offset + slice.end};
}

/// Each tile's slice of the `unit`s, and its workers' slices, all as [begin, end) in the whole tensor.
template <class WorkerSlice>
PlanJson mapping_json(const char* unit, const LinearMapping<Index>& mapping, Index workers,
                      WorkerSlice worker_slice) {
  PlanJson plan = {
      {"unit", unit}, {"grain", mapping.grain}, {"tiles_used", mapping.tiles}, {"tiles", PlanJson::array()}};
  for (Index tile = 0; tile < mapping.tiles; ++tile) {
    const Slice<Index> slice = mapping.slice(tile);
    PlanJson entry = {{"slice", slice_json(slice)}};
    for (Index worker = 0; worker < workers; ++worker)
      entry["workers"].push_back(slice_json(worker_slice(slice.size(), worker), slice.begin));
    plan["tiles"].push_back(entry);
  }
  return plan;
}

inline PlanJson row_plan_json(const char* unit, const RowPlan<Index>& plan) {
  PlanJson json = {{"tile_memory", plan.tile_memory}};
  json.update(mapping_json(unit, plan.mapping, plan.workers,
                           [&](Index size, Index worker) { return plan.worker_slice(size, worker); }));
  return json;
}

inline PlanJson row_plan_json(const char* unit, Index rows, std::initializer_list<Index> row_bytes,
                              const Machine& machine) {
  const RowPlan<Index> plan = plan_rows(rows, row_grain<Index>(row_bytes), tile_machine(machine));
  require_tile_memory(machine, plan.tile_memory);
  return row_plan_json(unit, plan);
}

/// The paths of `map_rows`.
inline std::vector<std::string_view> row_paths() {
  return {"rows on one tile", "rows on several tiles", "a short last grain"};
}

}  // namespace exactile
