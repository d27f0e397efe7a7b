#include "properties/ops/picture.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace exactile {
namespace {

constexpr std::size_t kMaxGroups = 64;

/// Takes the cores `width` at a time, keeps each agent's longest time among them, and joins equal neighbours.
std::vector<CoreGroup> group_cores(const std::vector<std::vector<double>>& cores, std::size_t width) {
  std::vector<CoreGroup> groups;
  for (std::size_t first = 0; first < cores.size(); first += width) {
    CoreGroup group{std::min(width, cores.size() - first), cores[first]};
    for (const std::vector<double>& core : std::span(cores).subspan(first, group.cores)) {
      std::ranges::transform(group.busy_cycles, core, group.busy_cycles.begin(), std::ranges::max);
    }
    if (!groups.empty() && groups.back().busy_cycles == group.busy_cycles) {
      groups.back().cores += group.cores;
    } else {
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

}  // namespace

SimulationRecord picture_of(const SimulationReport& report, const Setting& setting) {
  const Machine& machine = setting.machine;
  SimulationRecord record{.planner = name_of(setting.planner),
                          .machine = machine.name,
                          .machine_cores = static_cast<std::uint64_t>(machine.cores),
                          .memory = static_cast<std::uint64_t>(machine.memory),
                          .cycles = report.makespan,
                          .agents = report.agents,
                          .work = group_cores(report.busy_cycles, 1),
                          .timeline_cycles = report.slowest_core.cycles};
  if (record.work.size() > kMaxGroups)
    record.work = group_cores(report.busy_cycles, (report.busy_cycles.size() + kMaxGroups - 1) / kMaxGroups);
  for (const auto& [name, bytes] : report.fullest_core)
    record.buffers.push_back({name, static_cast<std::uint64_t>(bytes)});
  for (const TraceEvent& event : report.slowest_core.events) {
    if (event.start < record.timeline_cycles)
      record.timeline.push_back(
          {static_cast<std::uint64_t>(event.agent), event.name, event.start, event.cycles});
  }
  return record;
}

std::vector<SimulationRecord> pictures_of_both_planners(const Op& op, const OpCase& c) {
  std::vector<SimulationRecord> pictures;
  for (const Planner planner : {Planner::published, Planner::balanced}) {
    const Setting setting{default_machine(op), planner};
    try {
      pictures.push_back(picture_of(run_simulator(op, c, setting).report, setting));
    } catch (const InputError&) {
      continue;
    }
  }
  return pictures;
}

}  // namespace exactile
