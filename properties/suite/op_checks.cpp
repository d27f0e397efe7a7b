#include "properties/suite/op_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "optimized/kernels/tile_machine.hpp"
#include "properties/judge/machine_draw.hpp"
#include "properties/ops/op_json.hpp"
#include "properties/ops/picture.hpp"
#include "properties/suite/property.hpp"

namespace exactile {
namespace {

using Trouble = std::optional<Finding>;

/// What a property's cases added up to.
struct Tally {
  std::map<std::string_view, std::uint64_t> paths;
  std::uint64_t not_judged = 0;
};

/// An op may refuse its data, so long as every engine does.
template <class Run>
auto unless_refused(Run run) -> std::optional<decltype(run())> {
  try {
    return run();
  } catch (const DoesNotFit&) {
    throw;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Trouble first_fault(const SimulationReport& report) {
  if (report.diagnostics.empty()) return std::nullopt;
  return Finding{name_of(report.diagnostics.front().fault), report.diagnostics.front().message};
}

/// The host, made to use its threads however small the tensors.
Setting threaded_host(Setting setting) {
  setting.machine = host_machine();
  setting.machine.cores = 3;
  setting.machine.min_bytes_per_core = 1024;
  return setting;
}

Trouble engines_disagree(const Op& op, const OpCase& c, const Setting& setting, Tally& tally) {
  const auto expected = unless_refused([&] { return run_reference(op, c); });
  const auto simulation = unless_refused([&] { return run_simulator(op, c, setting); });
  const auto native = unless_refused([&] {
    return run_native(op, c, setting.planner == Planner::balanced ? threaded_host(setting) : setting);
  });
  if (simulation && !simulation->report.plan_flaws.empty()) {
    const std::string& flaw = simulation->report.plan_flaws.front();
    ++tally.not_judged;
    if (setting.planner == Planner::balanced) return Finding{"flawed-plan", flaw};
    if (native) return Finding{"flaw-accepted", "the native engine ran a plan although " + flaw};
    return first_fault(simulation->report)
               ? Trouble{}
               : Finding{"flaw-missed", "the simulator found no fault although " + flaw};
  }
  if (!expected || !simulation || !native) {
    ++tally.not_judged;
    return expected || simulation || native
               ? Finding{"refusal", "some engines refuse this case, and others do not"}
               : Trouble{};
  }
  for (const std::string_view path : simulation->report.paths) ++tally.paths[path];
  if (Trouble fault = first_fault(simulation->report)) return fault;
  if (Trouble difference = compare_outputs(*expected, simulation->outputs, "simulator")) return difference;
  return compare_outputs(*expected, *native, "native");
}

/// Estimated cycles of `published` over those of `balanced`, or nothing if `published` is unsound here.
std::optional<double> speedup(const Op& op, const OpCase& c, const Machine& machine) {
  const SimulationReport published = run_simulator(op, c, {machine, Planner::published}).report;
  if (!published.plan_flaws.empty() || published.makespan == 0) return std::nullopt;
  return published.makespan / run_simulator(op, c, {machine, Planner::balanced}).report.makespan;
}

Trouble balanced_is_worse(const Op& op, const OpCase& c, const Setting& setting, Tally& tally) {
  const std::optional<double> ratio = speedup(op, c, setting.machine);
  tally.not_judged += ratio ? 0 : 1;
  // The slack is for the order in which the same costs are summed.
  return ratio.value_or(1) >= 1 - 1e-12
             ? Trouble{}
             : Finding{"slower", fmt::format("balanced takes {:.4f} times the estimated cycles of published",
                                             1 / ratio.value_or(1))};
}

Trouble law_is_broken(const OpLaw& law, const OpModel& model, const OpCase& c, Tally& tally) {
  const std::optional<bool> holds = unless_refused([&] { return law.holds(model, c); });
  tally.not_judged += holds ? 0 : 1;
  return holds.value_or(true) ? Trouble{} : Finding{"law-broken", "this does not hold: " + law.statement};
}

/// The machine with each assumed cost as it is, halved and doubled.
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

using CaseCheck = std::function<Trouble(const OpCase&, const Setting&, Tally&)>;

Result run_property(const std::string& id, const Op& op, Planner planner, const SuiteOptions& options,
                    Tally& tally, const CaseCheck& check) {
  const bool has_own_machine = options.machine && (options.machine->family == op.family ||
                                                   options.machine->family == MachineFamily::host);
  const auto property = [&](Draw& draw) -> Trouble {
    const Machine machine =
        has_own_machine ? *options.machine : draw.one_of(cost_variants(draw_machine(draw, op.family)));
    const Setting setting{machine, planner, &simd_targets()[draw.between(0, std::ssize(simd_targets()) - 1)]};
    const OpCase c = op.draw(draw);
    try {
      Trouble trouble = check(c, setting, tally);
      if (trouble) trouble->replay = op_replay(id, c, setting);
      return trouble;
    } catch (const DoesNotFit&) {
      ++tally.not_judged;
      return std::nullopt;
    }
  };
  Result result = check_property(property, options.seed, options.full ? 10'000 : 600);
  result.subject = has_own_machine ? "simulated " + options.machine->name
                                   : fmt::format("simulated {} machines, real and tiny", name_of(op.family));
  result.evidence.assumptions = op.assumptions;
  if (result.status == Status::pass) {
    result.evidence.unspecified = tally.not_judged;
    result.conclude();
  }
  if (has_own_machine && result.status == Status::unknown) result.status = Status::unsupported;
  return result;
}

Check agreement_check(const Op& op, Planner planner) {
  const std::string id = fmt::format("op/{}/{}", op.name, name_of(planner));
  return {
      id, "Reference, simulator and native engines give the same bits, and the simulator finds no fault.",
      [&op, planner, id](const SuiteOptions& options) {
        Tally tally;
        Result result =
            run_property(id, op, planner, options, tally, std::bind_front(engines_disagree, std::cref(op)));
        const bool passed = result.status == Status::pass;
        for (const std::string_view path : op.paths.at(planner)) {
          result.details[fmt::format("path: {}", path)] = fmt::format("{} cases", tally.paths[path]);
          // One machine of the user's need not have every edge.
          if (tally.paths[path] > 0 || !passed || options.machine) continue;
          result.findings.push_back({"path-not-reached", fmt::format("no case took the path '{}'", path)});
          result.status = Status::fail;
        }
        return result;
      }};
}

Result run_real_size(const Op& op, const OpCase& c) {
  const Setting setting{default_machine(op)};
  const Outputs expected = run_reference(op, c);
  const Simulation simulation = run_simulator(op, c, setting);
  Result result = result_of(simulation.report, op, setting);
  for (const Trouble& trouble : {compare_outputs(expected, simulation.outputs, "simulator"),
                                 compare_outputs(expected, run_native(op, c, {host_machine()}), "native")}) {
    if (trouble) result.findings.push_back(*trouble);
  }
  result.conclude();
  return result;
}

Result run_weak_spot(const Op& op, const OpCase& c) {
  std::vector<double> ratios;
  for (const Machine& machine : cost_variants(default_machine(op)))
    ratios.push_back(speedup(op, c, machine).value_or(0));
  Result result{.subject = "simulated " + default_machine(op).name,
                .evidence = {.cases = ratios.size(), .assumptions = default_machine(op).assumed}};
  result.simulations = pictures_of_both_planners(op, c);
  const double least = std::ranges::min(ratios);
  result.details["note"] = fmt::format(
      "In estimated cycles balanced is {:.1f}x faster, and at least {:.1f}x with any assumed costs halved or "
      "doubled.",
      ratios.front(), least);
  if (least < 2) result.findings.push_back({"slower", "balanced is not twice as fast as published"});
  result.conclude();
  return result;
}

Result run_flaw(const std::string& id, const Op& op, const OpExample& example) {
  const OpCase c = example.make();
  const Setting setting{default_machine(op), Planner::published};
  const SimulationReport report = run_simulator(op, c, setting).report;
  Result result = result_of(report, op, setting);
  result.simulations = pictures_of_both_planners(op, c);
  for (Finding& finding : result.findings) finding.replay = op_replay(id, c, setting);
  std::vector<Fault> found;
  for (const auto& [fault, count] : report.fault_counts) found.push_back(fault);
  expect_finding(result, std::ranges::is_permutation(found, example.faults), example.description);
  return result;
}

Check example_check(const Op& op, const OpExample& example) {
  const std::string id = fmt::format("op/{}/{}", op.name, example.name);
  return {id, example.description, [&, id](const SuiteOptions&) {
            if (example.purpose == OpExample::flaw) return run_flaw(id, op, example);
            return (example.purpose == OpExample::real_size ? run_real_size : run_weak_spot)(op,
                                                                                             example.make());
          }};
}

Check property_check(const std::string& id, const std::string& description, const Op& op,
                     const CaseCheck& check) {
  return {id, description, [&op, id, check](const SuiteOptions& options) {
            Tally tally;
            return run_property(id, op, Planner::balanced, options, tally, check);
          }};
}

}  // namespace

Outputs reference_model(const OpCase& c) { return run_reference(find_op(c.op), c); }

Checks op_checks(const Op& op, const OpModel& model) {
  Checks checks;
  for (const auto& [planner, paths] : op.paths) checks.push_back(agreement_check(op, planner));
  for (const OpExample& example : op.examples) checks.push_back(example_check(op, example));
  if (op.paths.contains(Planner::published)) {
    checks.push_back(property_check(fmt::format("op/{}/never-worse", op.name),
                                    "Balanced takes no more estimated cycles than published.", op,
                                    std::bind_front(balanced_is_worse, std::cref(op))));
  }
  for (const OpLaw& law : op.laws) {
    checks.push_back(property_check(fmt::format("law/{}/{}", op.name, law.name), law.statement, op,
                                    [&law, model](const OpCase& c, const Setting&, Tally& tally) {
                                      return law_is_broken(law, model, c, tally);
                                    }));
  }
  return checks;
}

void add_op_checks(Checks& checks) {
  for (const Op& op : all_ops())
    std::ranges::move(op_checks(op, reference_model), std::back_inserter(checks));
}

Result replay_op(const nlohmann::json& file) {
  const auto [c, setting] = saved_op_case(file);
  const Op& op = find_op(c.op);
  const std::string id = file.at("id");
  const std::string name = id.substr(id.rfind('/') + 1);
  Tally tally;
  Trouble trouble;
  if (id.starts_with("law/")) {
    trouble = law_is_broken(find_named(op.laws, name, "law"), reference_model, c, tally);
  } else if (name == "never-worse") {
    trouble = balanced_is_worse(op, c, setting, tally);
  } else {
    const auto simulation = unless_refused([&] { return run_simulator(op, c, setting); });
    if (simulation) trouble = first_fault(simulation->report);
    if (!trouble) trouble = engines_disagree(op, c, setting, tally);
  }
  Result result{.id = id, .evidence = {.cases = 1, .unspecified = tally.not_judged}};
  if (trouble) result.findings = {*trouble};
  result.conclude();
  return result;
}

}  // namespace exactile
