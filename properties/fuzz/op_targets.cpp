#include <fmt/ranges.h>

#include <algorithm>

#include "properties/fuzz/targets.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/ops/agreement.hpp"
#include "properties/ops/op_json.hpp"
#include "properties/suite/proof_checks.hpp"

namespace exactile {
namespace {

const char* value_class(const Format& format, Code code) {
  const Code magnitude = code & format.magnitude_mask();
  if (format.is_nan(code)) return "NaN";
  if (magnitude == 0) return code == 0 ? "zero" : "least";
  if (magnitude >= format.largest_code()) return magnitude == format.largest_code() ? "largest" : "infinite";
  return magnitude >> format.mantissa_bits == 0 ? "subnormal" : "ordinary";
}

void add_values(Features& features, const std::map<std::string, Tensor>& tensors) {
  constexpr std::int64_t kLookedAt = 32;
  for (const auto& [name, tensor] : tensors) {
    std::set<std::string_view> classes;
    for (std::int64_t i = 0; i < std::min(tensor.size(), kLookedAt); ++i)
      classes.insert(value_class(tensor.format, tensor.at(i)));
    for (const std::string_view kind : classes) features.add(name, tensor.format.name, kind);
  }
}

void add_case(Features& features, const OpCase& c) {
  constexpr std::int64_t kCopyUnit = 32;
  for (const auto& [name, value] : c.attributes) features.add(name, value);
  for (const auto& [name, tensor] : c.tensors) {
    const std::size_t rank = tensor.shape.size();
    features.add(name, "rank", rank);
    if (rank == 0) continue;
    features.add(name, tensor.format.name, "residue",
                 tensor.shape.back() * tensor.format.bytes() % kCopyUnit);
    for (std::size_t axis = 0; axis < rank; ++axis)
      features.add(name, "extent", std::min<std::size_t>(rank - axis, 3), size_class(tensor.shape[axis]));
  }
  add_values(features, c.tensors);
}

CaseOutcome run_engines(const Op& op, const OpCase& c, const Setting& setting, Features& features) {
  Agreement agreement;
  try {
    agreement = compare_engines(op, c, setting);
  } catch (const DoesNotFit&) {
    features.add("does not fit", setting.machine.name);
  }
  if (agreement.finding) {
    agreement.finding->witness.push_back({"case", describe(c)});
    agreement.finding->witness.push_back(
        {"machine", fmt::format("{}: {} cores of {} bytes", setting.machine.name, setting.machine.cores,
                                setting.machine.memory)});
  }
  if (!agreement.simulation) return {agreement.finding.has_value(), agreement.finding};

  const SimulationReport& report = agreement.simulation->report;
  const Machine& machine = setting.machine;
  add_case(features, c);
  add_values(features, agreement.simulation->outputs);
  features.add("SIMD target " + setting.target->name);
  features.add("machine " + machine.name);
  const std::string paths = fmt::format("{}", fmt::join(report.paths, ", "));
  features.add(paths, "idle cores", std::min<std::int64_t>(machine.cores - std::ssize(report.busy_cycles), 3),
               std::min<std::size_t>(report.busy_cycles.size(), 2));
  features.add(paths, "spare memory",
               std::bit_width(static_cast<std::uint64_t>(machine.memory - report.peak_memory)));
  for (const std::string_view path : report.paths) {
    features.add(fmt::format("path: {}", path));
    features.add(path, setting.target->name);
    for (const auto& [name, value] : c.attributes) features.add(path, name, value);
    for (const auto& [name, tensor] : c.tensors) features.add(path, name, tensor.format.name);
  }
  return {true, agreement.finding};
}

}  // namespace

FuzzTarget op_target(const Op& op, Planner planner, const std::optional<Machine>& machine) {
  const std::string id = fmt::format("op/{}/{}", op.name, name_of(planner));
  FuzzTarget target{{.id = "fuzz/" + id,
                     .subject = drawn_machines(op, machine),
                     .description = kEnginesAgree,
                     .evidence = {.assumptions = op.assumptions},
                     .source = op.source}};
  target.draw = [=, &op](Draw& draw) -> FuzzCase {
    const Setting setting = draw_setting(draw, op, planner, machine);
    draw.hint(setting.machine.cores);
    const auto c = std::make_shared<OpCase>(op.draw(draw));
    return {[=, &op](Features& features, bool) { return run_engines(op, *c, setting, features); },
            [=] { return op_replay(id, *c, setting); }};
  };
  for (const std::string_view path : op.paths.at(planner))
    target.goals.push_back(fmt::format("path: {}", path));
  for (const SimdTarget& simd : simd_targets()) target.goals.push_back("SIMD target " + simd.name);
  for (const Machine& built_in : machine ? std::vector{*machine} : all_machines()) {
    if (machine || built_in.family == op.family) target.goals.push_back("machine " + built_in.name);
  }
  return target;
}

FuzzTarget op_subject_target(const Op& op, const Program& program, const OpJudgeOptions& options) {
  FuzzTarget target{begin_op_result(op, program.name(), options.tolerance)};
  target.result.id.insert(0, "fuzz/");
  note_pins(target.result, options.pins);
  // Each worker process starts its own.
  const auto subject = std::make_shared<std::optional<OpSubject>>();
  target.draw = [=, &op, pins = Pins(op, options.pins)](Draw& draw) -> FuzzCase {
    const std::optional<OpCase> c = pins.draw(draw);
    const auto run = [=, &op](Features& features, bool) -> CaseOutcome {
      if (!*subject) *subject = program_op_subject(program);
      const auto findings = c ? judge_op_case(op, subject->value(), *c, options.tolerance) : std::nullopt;
      if (!c || !findings) return {false};
      add_case(features, *c);
      if (!findings->empty()) return {true, findings->front()};
      return {OpTrial{.expected = op.prepare(*c)}.has_elements()};
    };
    return {run, [=] { return c ? op_call_replay({*c}, program.origin(), options.tolerance) : ""; }};
  };
  return target;
}

FuzzTarget plan_target(const proofs::PlannerProof& proof, const Op* op) {
  FuzzTarget target{.result = {.id = "fuzz/plan/" + proof.name,
                               .subject = "the planner on 64-bit integers",
                               .description = proof.description},
                    .goals = proof.proof.must_reach,
                    .weight = 0.25};
  target.draw = [=](Draw& draw) -> FuzzCase {
    constexpr double kMostSimulated = 1 << 16;
    double size = 1;
    const proofs::Replay replayed =
        proofs::replay(proof.proof, {}, [&](const std::string&, std::int64_t low, std::int64_t high) {
          const std::int64_t value = draw.between(low, high);
          // Machines are smaller than this, and a tensor's extents are not.
          if (high >> 31 != 0) size *= static_cast<double>(std::max<std::int64_t>(value, 1));
          return value;
        });
    const auto run = [=](Features& features, bool) -> CaseOutcome {
      for (const auto& [claim, detail] : replayed.broken) {
        if (std::ranges::count(proof.known_flaws, claim) != 0) continue;
        Finding finding{"refuted",
                        fmt::format("it is false that {}{}{}", claim, detail.empty() ? "" : ": ", detail)};
        for (const auto& [name, value] : replayed.witness())
          finding.witness.push_back({name, std::to_string(value)});
        return {true, finding};
      }
      for (const std::string& label : replayed.reached) features.add(label);
      if (!replayed.meets_assumptions || !replayed.broken.empty()) return {false};
      for (const auto& [name, value] : replayed.witness()) features.add(name, size_class(value));
      features.add("size", std::ilogb(size), fmt::format("{}", fmt::join(replayed.reached, "")));
      const auto small = op != nullptr && size <= kMostSimulated
                             ? witness_case(*op, proof, replayed.witness())
                             : std::nullopt;
      if (!small) return {};
      std::optional<Finding> finding = run_engines(*op, small->first, small->second, features).finding;
      if (finding)
        finding->replay = op_replay(fmt::format("op/{}/{}", op->name, name_of(small->second.planner)),
                                    small->first, small->second);
      return {true, finding};
    };
    return {run, [=] {
              return replay_text(
                  "proof", "proof/" + proof.name,
                  {{"witness", WitnessValues(replayed.witness().begin(), replayed.witness().end())}});
            }};
  };
  target.seeds = [=] {
    std::vector<Choices> seeds;
    for (const proofs::Witness& witness : proofs::prove(proof.proof, {}).path_witnesses) {
      Choices& choices = seeds.emplace_back();
      proofs::replay(proof.proof, {}, [&](const std::string& name, std::int64_t low, std::int64_t high) {
        const std::int64_t value =
            std::clamp(value_or({witness.begin(), witness.end()}, name, low), low, high);
        choices.push_back(value - low);
        return value;
      });
    }
    return seeds;
  };
  return target;
}

}  // namespace exactile
