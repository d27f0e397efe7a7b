#include "properties/ops/agreement.hpp"

#include "properties/judge/machine_draw.hpp"

namespace exactile {
namespace {

/// The host, made to use its threads however small the tensors.
Setting threaded_host(Setting setting) {
  setting.machine = host_machine();
  setting.machine.cores = 3;
  setting.machine.min_bytes_per_core = 1024;
  return setting;
}

}  // namespace

std::optional<Finding> first_fault(const SimulationReport& report) {
  if (report.diagnostics.empty()) return std::nullopt;
  return Finding{name_of(report.diagnostics.front().fault), report.diagnostics.front().message};
}

Agreement compare_engines(const Op& op, const OpCase& c, const Setting& setting) {
  auto simulation = unless_refused([&] { return run_simulator(op, c, setting); });
  const bool is_flawed = simulation && !simulation->report.plan_flaws.empty();
  // A kernel that strays on the simulator must not run unchecked.
  if (simulation && !is_flawed && first_fault(simulation->report)) return {first_fault(simulation->report)};
  const Setting native_setting = setting.planner == Planner::balanced ? threaded_host(setting) : setting;
  const auto native = unless_refused([&] { return run_native(op, c, native_setting); });
  if (is_flawed) {
    const std::string& flaw = simulation->report.plan_flaws.front();
    if (setting.planner == Planner::balanced) return {Finding{"flawed-plan", flaw}};
    if (native) return {Finding{"flaw-accepted", "the native engine ran a plan although " + flaw}};
    if (!first_fault(simulation->report))
      return {Finding{"flaw-missed", "the simulator found no fault although " + flaw}};
    return {};
  }
  const auto expected = unless_refused([&] { return run_reference(op, c); });
  if (!expected && !simulation && !native) return {};
  if (!expected || !simulation || !native)
    return {Finding{"refusal", "some engines refuse this case, and others do not"}};
  if (auto difference = compare_outputs(*expected, simulation->outputs, "simulator")) return {difference};
  const std::optional<Finding> difference = compare_outputs(*expected, *native, "native");
  if (!difference) return {std::nullopt, std::move(simulation)};
  // The host has a plan of its own, and the simulator may be able to say what is wrong with that.
  const std::optional<Finding> fault = first_fault(run_simulator(op, c, native_setting).report);
  return {fault ? fault : difference};
}

std::vector<Machine> cost_variants(const Machine& machine) {
  std::vector<Machine> variants = {machine};
  for (double Machine::* cost :
       {&Machine::copy_cycles, &Machine::copy_bytes_per_cycle, &Machine::vector_cycles}) {
    const std::vector<Machine> so_far =
        machine.family == MachineFamily::ascend ? variants : std::vector<Machine>{};
    for (const Machine& variant : so_far) {
      for (const double factor : {0.5, 2.0}) variants.emplace_back(variant).*cost *= factor;
    }
  }
  return variants;
}

bool runs_on(const Op& op, const Machine& machine) {
  return machine.family == op.family || machine.family == MachineFamily::host;
}

Setting draw_setting(Draw& draw, const Op& op, Planner planner, const std::optional<Machine>& own) {
  const Machine machine =
      own && runs_on(op, *own) ? *own : draw.one_of(cost_variants(draw_machine(draw, op.family)));
  return {machine, planner, &simd_targets()[draw.between(0, std::ssize(simd_targets()) - 1)]};
}

std::string drawn_machines(const Op& op, const std::optional<Machine>& own) {
  return own && runs_on(op, *own) ? "simulated " + own->name
                                  : fmt::format("simulated {} machines, real and tiny", name_of(op.family));
}

}  // namespace exactile
