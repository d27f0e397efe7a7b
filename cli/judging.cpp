#include <algorithm>

#include "cli/op_arguments.hpp"
#include "cli/output.hpp"
#include "cli/subject_arguments.hpp"
#include "core/error.hpp"
#include "core/merge.hpp"
#include "properties/judge/judge.hpp"
#include "properties/ops/op_judge.hpp"
#include "properties/suite/suite.hpp"

namespace exactile::cli {
namespace {

std::vector<Result> run_suite(const Checks& checks, const std::vector<std::string>& patterns,
                              const Arguments& arguments, const Waivers& waivers) {
  require(Tolerance::parse(arguments.tolerance).kind == Tolerance::exact,
          "--tolerance is for your own code; the built-in suite is bit for bit");
  SuiteOptions options{arguments.seed.value_or(1), arguments.full, arguments.exhaustive, std::nullopt,
                       arguments.export_folder,    waivers,        shard_of(arguments)};
  if (!arguments.machine.empty()) options.machine = find_machine(arguments.machine);
  ProgressLine line;
  return run_checks(checks, patterns, options,
                    [&](std::size_t done, std::size_t total, const std::string& id) {
                      line.show(static_cast<double>(done) / static_cast<double>(total), id);
                    });
}

Result check_conversion(const Arguments& arguments, const std::optional<Program>& program,
                        const Waivers& waivers) {
  require(arguments.words.empty(), "give patterns or a conversion, not both");
  const Conversion conversion = arguments.conversion.resolve();
  require(!arguments.full || !program,
          "--full is for the suite and for ops; --exhaustive tries more inputs of a conversion");
  if (arguments.exhaustive) require_sweepable(conversion.from());
  require(arguments.shard.empty() || (arguments.exhaustive && conversion.from().bits == 32),
          "--shard splits an --exhaustive sweep of a 32-bit source; this check has none");
  std::vector<Subject> subjects;
  if (program) subjects = {program_subject(conversion, *program, convention_of(arguments))};
  for (const SimdTarget& target : simd_targets()) {
    if (!program && (&target == &best_simd_target() || arguments.full || !arguments.exhaustive))
      subjects.push_back(kernel_subject(conversion, target));
  }
  ProgressLine line;
  return judge(conversion, subjects,
               {arguments.seed.value_or(1), arguments.exhaustive,
                [&](double done) { line.show(done, conversion.id()); }, Tolerance::parse(arguments.tolerance),
                waivers, shard_of(arguments), program.has_value()});
}

Result check_op(const Arguments& arguments, const Program& program, const Waivers& waivers) {
  require(!arguments.words.empty(),
          "say what your code does: a conversion with --from and --to, or an op by name");
  require(!arguments.exhaustive && arguments.shard.empty(),
          "--exhaustive and --shard are for conversions; an op's cases are sampled");
  const Op& op = find_op(arguments.words.front());
  return judge_op(op, program_op_subject(program),
                  {arguments.seed.value_or(1), arguments.full, Tolerance::parse(arguments.tolerance),
                   keys_of(std::span(arguments.words).subspan(1)), waivers});
}

std::vector<Path> replay_files_in(const std::vector<std::string>& names) {
  std::vector<Path> files;
  for (const Path name : names) {
    if (!std::filesystem::is_directory(name)) {
      files.push_back(name);
      continue;
    }
    // A report's folder stands for its failures.
    const bool is_report =
        std::filesystem::exists(name / "results.json") || std::filesystem::is_directory(name / "failures");
    std::error_code missing;
    for (const auto& entry :
         std::filesystem::directory_iterator(is_report ? name / "failures" : name, missing)) {
      if (entry.path().extension() == ".json") files.push_back(entry.path());
    }
  }
  require(!files.empty(), "{} has no replay files", names.front());
  std::ranges::sort(files);
  return files;
}

}  // namespace

int check_command(const Arguments& arguments) {
  const std::optional<Program> program = program_of(arguments);
  const bool is_conversion = arguments.conversion.any_given();
  require(arguments.machine.empty() || (!program && !is_conversion),
          "--machine is for the suite's simulated checks; one conversion is judged on the host");
  require(program || !arguments.timeout, "--timeout needs --library or --command");
  const char* ours = is_conversion ? "Exactile's kernel" : "Built-in suite";
  Run run = begin_run(arguments, program ? program->name() : ours);
  const Waivers waivers = waivers_of(arguments);
  if (program) note_program(run, *program);
  if (run.shard.count > 1) {
    // Unlike the conversion's id, the full name of a user's profile has the hash of its text.
    const std::string profile = is_conversion ? arguments.conversion.resolve().request().profile : "";
    run.job = job_of(arguments, build_of(run) + profile);
  }
  if (is_conversion) {
    run.results = {check_conversion(arguments, program, waivers)};
  } else {
    run.results = program ? std::vector{check_op(arguments, *program, waivers)}
                          : run_suite(all_checks(), arguments.words, arguments, waivers);
  }
  return finish_run(arguments, std::move(run), waivers);
}

int prove_command(const Arguments& arguments) {
  Run run = begin_run(arguments, "Proof suite");
  Checks proofs;
  add_proof_checks(proofs);
  std::vector<std::string> patterns = arguments.words;
  for (std::string& pattern : patterns) {
    if (!pattern.starts_with("proof")) pattern.insert(0, "proof/");
  }
  run.results = run_suite(proofs, patterns, arguments, {});
  return finish_run(arguments, std::move(run));
}

int replay_command(const Arguments& arguments) {
  require(!arguments.timeout || program_of(arguments), "--timeout needs --library or --command");
  Run run = begin_run(arguments, Path(arguments.words.front()).filename().string());
  for (const Path& file : replay_files_in(arguments.words))
    run.results.push_back(replay_file(file, program_of(arguments)));
  return finish_run(arguments, std::move(run));
}

}  // namespace exactile::cli
