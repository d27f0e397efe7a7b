#include "properties/suite/op_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "properties/ops/agreement.hpp"
#include "properties/ops/op_json.hpp"
#include "properties/ops/picture.hpp"
#include "properties/suite/property.hpp"

namespace exactile {
namespace {

using Trouble = std::optional<Finding>;

constexpr const char* kOwnGoal = "Exactile's goal for its own planner";

/// What a property's cases added up to.
struct Tally {
  std::map<std::string_view, std::uint64_t> paths;
  std::uint64_t not_judged = 0;
};

Trouble engines_disagree(const Op& op, const OpCase& c, const Setting& setting, Tally& tally) {
  const auto [finding, simulation] = compare_engines(op, c, setting);
  tally.not_judged += simulation ? 0 : 1;
  for (const std::string_view path : simulation ? simulation->report.paths : std::set<std::string_view>{})
    ++tally.paths[path];
  return finding;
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

using CaseCheck = std::function<Trouble(const OpCase&, const Setting&, Tally&)>;

Result run_property(const std::string& id, const Op& op, Planner planner, const SuiteOptions& options,
                    Tally& tally, const CaseCheck& check) {
  const bool has_own_machine = options.machine && runs_on(op, *options.machine);
  const auto property = [&](Draw& draw) -> Trouble {
    const Setting setting = draw_setting(draw, op, planner, options.machine);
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
  result.subject = drawn_machines(op, options.machine);
  result.evidence.assumptions = op.assumptions;
  result.source = id.ends_with("/never-worse") ? kOwnGoal : op.source;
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
      id, kEnginesAgree, [&op, planner, id](const SuiteOptions& options) {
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
  result.source = kOwnGoal;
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
