#include "properties/ops/run.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/ops/picture.hpp"
#include "simulator/monitor.hpp"

namespace exactile {

Machine default_machine(const Op& op) {
  return find_machine(op.family == MachineFamily::ipu ? "ipu-mk2" : "ascend-950");
}

void require_planner(const Op& op, Planner planner) {
  require(op.paths.contains(planner), "{} has no {} planner, because upstream does not tile it", op.name,
          name_of(planner));
}

void require_family(const Op& op, const Machine& machine) {
  require(machine.family == op.family || machine.family == MachineFamily::host,
          "{} runs on an {} machine or the host, not on {}", op.name, name_of(op.family), machine.name);
}

void run_kernel(const Op& op, const OpCase& c, const Setting& setting, Outputs& outputs, Monitor* monitor) {
  require_planner(op, setting.planner);
  require_family(op, setting.machine);
  Device device(setting.machine, monitor);
  op.kernel({device, setting.planner, *setting.target}, c, outputs);
}

Outputs run_reference(const Op& op, const OpCase& c) {
  Outputs outputs = op.prepare(c);
  op.reference(c, outputs);
  return outputs;
}

Outputs run_native(const Op& op, const OpCase& c, const Setting& setting) {
  Outputs outputs = op.prepare(c);
  run_kernel(op, c, setting, outputs);
  return outputs;
}

Simulation run_simulator(const Op& op, const OpCase& c, const Setting& setting, bool record_trace) {
  Monitor monitor(setting.machine, record_trace);
  Outputs outputs = op.prepare(c);
  run_kernel(op, c, setting, outputs, &monitor);
  return {std::move(outputs), std::move(monitor.report())};
}

std::optional<Finding> compare_outputs(const Outputs& expected, const Outputs& actual,
                                       const std::string& engine) {
  for (const auto& [name, want] : expected) {
    const Tensor& got = actual.at(name);
    if (got == want) continue;
    if (got.shape != want.shape || got.format != want.format)
      return Finding{"mismatch", fmt::format("the {} engine gives {} another shape or format", engine, name)};
    const std::int64_t index =
        (std::ranges::mismatch(got.bytes, want.bytes).in1 - got.bytes.begin()) / want.format.bytes();
    return Finding{.cause = "mismatch",
                   .message = fmt::format("the {} engine differs from the reference at element {} of {}",
                                          engine, index, name),
                   .witness = {{"expected", show_code(want.format, want.at(index))},
                               {"actual", show_code(got.format, got.at(index))}}};
  }
  return std::nullopt;
}

Result result_of(const SimulationReport& report, const Op& op, const Setting& setting) {
  Result result{
      .id = fmt::format("op/{}/{}", op.name, name_of(setting.planner)),
      .subject = fmt::format("{} plan on simulated {}", name_of(setting.planner), setting.machine.name),
      .evidence = {.cases = 1, .assumptions = op.assumptions},
      .details = {
          {"estimated cycles", fmt::format("{:.0f}", report.makespan)},
          {"cores used", fmt::format("{} of {}", report.busy_cycles.size(), setting.machine.cores)},
          {"peak memory", fmt::format("{} of {} bytes", report.peak_memory, setting.machine.memory)}}};
  result.source = op.source;
  result.simulations = {picture_of(report, setting)};
  std::ranges::copy(setting.machine.assumed, std::back_inserter(result.evidence.assumptions));
  for (std::size_t agent = 0; agent < report.agents.size(); ++agent) {
    double busiest = 0;
    for (const std::vector<double>& core : report.busy_cycles) busiest = std::max(busiest, core[agent]);
    result.details["estimated cycles, busiest " + report.agents[agent]] = fmt::format("{:.0f}", busiest);
  }
  for (const auto& [fault, count] : report.fault_counts) {
    result.findings.push_back(
        {name_of(fault), std::ranges::find(report.diagnostics, fault, &Diagnostic::fault)->message, count});
  }
  result.conclude();
  return result;
}

}  // namespace exactile
