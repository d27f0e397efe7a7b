#include "properties/suite/proof_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "optimized/converter.hpp"
#include "proofs/rounding_proof.hpp"
#include "proofs/solver.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/stimulus.hpp"

namespace exactile {
namespace {

std::vector<proofs::PlannerProof>& planner_proofs() {
  static std::vector<proofs::PlannerProof> all = [] {
    std::vector<proofs::PlannerProof> list;
    for (const auto family : {proofs::scatter_proofs, proofs::mapping_proofs, proofs::decompress_proofs,
                              proofs::broadcast_proofs, proofs::block_proofs}) {
      std::ranges::move(family(), std::back_inserter(list));
    }
    return list;
  }();
  return all;
}

std::string id_of(const proofs::PlannerProof& proof) { return "proof/" + proof.name; }

bool is_under(const proofs::PlannerProof& proof, const std::string& name) {
  return proof.name.starts_with(name + "/");
}

/// Runs a witness on the simulator, if its op can make a case of it that is small enough.
std::string simulate(const proofs::PlannerProof& proof, const proofs::Witness& witness) {
  const auto op = std::ranges::find_if(all_ops(), [&](const Op& o) { return is_under(proof, o.name); });
  const auto found = op == all_ops().end() ? std::nullopt : witness_case(*op, proof, witness);
  if (!found) return "not run: the witness is too large, or is not a whole case";
  try {
    const SimulationReport report = run_simulator(*op, found->first, found->second).report;
    if (!report.diagnostics.empty())
      return name_of(report.diagnostics.front().fault) + ": " + report.diagnostics.front().message;
    return fmt::format("no fault; peak memory {} bytes; estimated cycles {:.0f} on the first core's {}",
                       report.peak_memory, fmt::join(report.busy_cycles.at(0), ", "),
                       op->family == MachineFamily::ipu ? "workers and supervisor" : "pipes");
  } catch (const InputError& refusal) {
    return fmt::format("not run: {}", refusal.what());
  }
}

Finding finding_of(const proofs::PlannerProof& proof, const proofs::Refutation& refutation) {
  Finding finding{"refuted", "it is false that " + refutation.claim +
                                 (refutation.detail.empty() ? "" : ": " + refutation.detail)};
  for (const auto& [name, value] : refutation.witness)
    finding.witness.push_back({name, std::to_string(value)});
  if (!refutation.is_least) finding.message += "; the witness may not be the least";
  finding.witness.push_back({"simulator", simulate(proof, refutation.witness)});
  finding.replay = replay_text("proof", id_of(proof),
                               {{"claim", refutation.claim},
                                {"witness", std::map(refutation.witness.begin(), refutation.witness.end())}});
  return finding;
}

proofs::Exporter exporter_for(const std::string& name, const Path& folder) {
  if (folder.empty()) return {};
  std::filesystem::create_directories(folder / name);
  return [=, count = 0](const std::string& script) mutable {
    write_text(folder / name / fmt::format("{:05}.smt2", count++), script);
  };
}

Result evidence_of(const proofs::Report& report) {
  Result result{
      .subject = proofs::solver_version(),
      .evidence = {
          .kind = EvidenceKind::proved, .cases = report.obligations, .assumptions = report.assumptions}};
  result.details["claims"] = fmt::format("{}", fmt::join(report.claims, "; "));
  result.details["solver effort"] = fmt::format("{} queries, {} steps", report.queries, report.solver_steps);
  if (!report.unknowns.empty())
    result.details["unknown"] = fmt::format("{}", fmt::join(report.unknowns, "; "));
  return result;
}

/// For a proof on bit-vectors. `show` adds to a finding what its refuting input means.
Result result_of(const proofs::Report& report, const std::function<void(Finding&, Code)>& show) {
  Result result = evidence_of(report);
  for (const proofs::Refutation& refutation : report.refutations) {
    result.findings.push_back({"refuted", "it is false that " + refutation.claim});
    show(result.findings.back(), static_cast<Code>(proofs::value_in(refutation.witness, "input")));
  }
  result.conclude();
  if (!report.unknowns.empty()) result.status = Status::unknown;
  return result;
}

Result prove_conversion(const Conversion& conversion, const proofs::Exporter& exporter) {
  const Cast& cast = conversion.steps().front();
  const auto show = [&](Finding& finding, Code input) {
    finding.witness = {{"input", show_code(cast.from, input)}};
    finding.replay = call_replay(conversion, kernel_subject(conversion, best_simd_target()).origin,
                                 {{expect(conversion, input)}}, "refuted");
  };
  const Converter converter(conversion);
  proofs::Report report = proofs::prove_rounding(cast, core_program(cast), exporter);
  if (converter.has_shortcut() && !cast.from.is_integer())
    report += proofs::prove_odd_float(
        cast.to, cast.to.name == "bfloat16" ? kBitsUnderOddBfloat : kBitsUnderOddFloat, exporter);
  Result result = result_of(report, show);
  result.source = "SMT-LIB's theory of floating point";
  if (!converter.runs_core_program()) {
    result.evidence.assumptions.emplace_back(
        "In this mode the loops take a shorter way, through the CPU's own arithmetic, which is tested and "
        "not proved.");
  }
  return result;
}

/// By default: float64 in every mode to three targets, and to nearest for every other pair.
void add_rounding_proofs(Checks& checks, const Format& from, const Format& to) {
  for (const Rounding rounding : all_of_enum<Rounding>()) {
    for (const bool saturate : {false, true}) {
      if (from == to || !proofs::can_prove_rounding(from, to, rounding)) continue;
      const ConversionRequest request{from, to, rounding, saturate};
      const std::string name = Conversion(request).id();
      const bool is_core = from.name == "float64" &&
                           (to.name == "float32" || to.name == "bfloat16" || to.name == "float8_e4m3fn");
      const bool is_usual =
          rounding == Rounding::nearest_even && (from.name != "uint64" || to.name == "float32");
      checks.push_back({"proof/" + name,
                        "The rounding core that the SIMD loops run equals SMT-LIB floating-point rounding, "
                        "for all 2^64 inputs.",
                        [=](const SuiteOptions& options) {
                          return prove_conversion(Conversion(request),
                                                  exporter_for(name, options.export_folder));
                        },
                        !saturate && (is_core || is_usual)});
    }
  }
}

Check scale_rule_proof(MxFormat format, ScaleRule rule) {
  const std::string name = fmt::format("mx_quantize/scale/{}/{}", name_of(format), name_of(rule));
  return {"proof/" + name,
          "The scale rule that the SIMD loops run equals its definition, for every largest magnitude.",
          [=](const SuiteOptions& options) {
            const MxElement& element = element_of(format);
            const proofs::Report report = proofs::prove_mx_scale(element, rule, make_mx_recipe(element, rule),
                                                                 exporter_for(name, options.export_folder));
            Result result = result_of(report, [](Finding& finding, Code amax) {
              finding.witness = {{"largest magnitude", show_code(find_format("float32"), amax)}};
            });
            result.source = find_op("mx_quantize").source;
            return result;
          }};
}

Result result_of(const proofs::PlannerProof& proof, const proofs::Report& report) {
  Result result = evidence_of(report);
  result.source = "Exactile's invariants of a safe and balanced tiling";
  result.details["paths"] =
      fmt::format("{}, of which {} shown reachable", report.paths, report.path_witnesses.size());
  std::vector<std::string> refuted;
  for (const proofs::Refutation& refutation : report.refutations) {
    result.findings.push_back(finding_of(proof, refutation));
    refuted.push_back(refutation.claim);
  }
  result.conclude();
  if (!proof.known_flaws.empty()) {
    expect_finding(result, std::ranges::is_permutation(refuted, proof.known_flaws),
                   fmt::format("It is false that {}.", fmt::join(proof.known_flaws, ", and that ")));
  }
  if (!report.unknowns.empty()) {
    const bool has_new_refutation = std::ranges::any_of(
        refuted, [&](const std::string& claim) { return std::ranges::count(proof.known_flaws, claim) == 0; });
    if (!has_new_refutation) result.status = Status::unknown;
  }
  return result;
}

}  // namespace

void register_op(Op op, std::vector<proofs::PlannerProof> proofs) {
  for (const proofs::PlannerProof& proof : proofs)
    require(is_under(proof, op.name), "the name of proof '{}' must start with '{}/'", proof.name, op.name);
  register_op(std::move(op));
  std::ranges::move(proofs, std::back_inserter(planner_proofs()));
}

std::vector<proofs::PlannerProof> proofs_of(const Op& op) {
  std::vector<proofs::PlannerProof> found;
  std::ranges::copy_if(planner_proofs(), std::back_inserter(found), [&](const proofs::PlannerProof& proof) {
    return is_under(proof, op.name) ||
           std::ranges::any_of(op.shared_planners, std::bind_front(is_under, std::cref(proof)));
  });
  return found;
}

std::optional<std::pair<OpCase, Setting>> witness_case(const Op& op, const proofs::PlannerProof& proof,
                                                       const proofs::Witness& witness) {
  const WitnessValues values(witness.begin(), witness.end());
  std::optional<OpCase> c = op.case_of_witness != nullptr ? op.case_of_witness(values) : std::nullopt;
  if (!c) return std::nullopt;
  Setting setting{default_machine(op), proof.name.find("/published") != std::string::npos
                                           ? Planner::published
                                           : Planner::balanced};
  setting.machine.cores = value_or(values, "cores", value_or(values, "tiles", 1));
  setting.machine.memory = value_or(values, "ub", setting.machine.memory);
  return std::pair{std::move(*c), std::move(setting)};
}

Check proof_check(const proofs::PlannerProof& proof) {
  return {id_of(proof), proof.description, [proof](const SuiteOptions& options) {
            return result_of(proof,
                             proofs::prove(proof.proof, exporter_for(proof.name, options.export_folder)));
          }};
}

void add_proof_checks(Checks& checks) {
  std::ranges::transform(planner_proofs(), std::back_inserter(checks), proof_check);
  for (const MxFormat format : all_of_enum<MxFormat>()) {
    for (const ScaleRule rule : all_of_enum<ScaleRule>()) checks.push_back(scale_rule_proof(format, rule));
  }
  for (const Format& from : all_formats()) {
    for (const Format& to : all_formats()) add_rounding_proofs(checks, from, to);
  }
}

Result replay_proof(const nlohmann::json& file) {
  const std::string id = file.at("id");
  const auto proof = std::ranges::find(planner_proofs(), id, id_of);
  require(proof != planner_proofs().end(), "there is no proof '{}'", id);
  const auto values = file.at("witness").get<std::map<std::string, std::int64_t>>();
  const proofs::Witness witness(values.begin(), values.end());
  const proofs::Replay replayed = proofs::replay(proof->proof, witness);
  require(replayed.meets_assumptions || !replayed.broken.empty(),
          "the witness does not meet the assumptions of {}", id);

  Result result{.id = id, .description = proof->description, .evidence = {.cases = 1}};
  for (const auto& [claim, detail] : replayed.broken)
    result.findings.push_back(finding_of(*proof, {claim, witness, detail}));
  result.conclude();
  return result;
}

}  // namespace exactile
