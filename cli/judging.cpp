#include "cli/output.hpp"
#include "core/error.hpp"
#include "properties/judge/judge.hpp"
#include "properties/suite/suite.hpp"

namespace exactile::cli {
namespace {

std::vector<Result> run_suite(const Checks& checks, const std::vector<std::string>& patterns,
                              const Arguments& arguments) {
  SuiteOptions options{arguments.seed.value_or(1), arguments.full, arguments.exhaustive, std::nullopt,
                       arguments.export_folder};
  if (!arguments.machine.empty()) options.machine = find_machine(arguments.machine);
  ProgressLine line;
  return run_checks(checks, patterns, options,
                    [&](std::size_t done, std::size_t total, const std::string& id) {
                      line.show(static_cast<double>(done) / static_cast<double>(total), id);
                    });
}

Result check_conversion(const Arguments& arguments) {
  require(arguments.words.empty(), "give patterns or a conversion, not both");
  require(arguments.machine.empty(),
          "--machine is for the suite's simulated checks; one conversion is judged on the host");
  const Conversion conversion = arguments.conversion.resolve();
  require(!arguments.exhaustive || conversion.from().bits <= 32,
          "--exhaustive sweeps sources of up to 32 bits, and {} has 64", conversion.from().name);
  std::vector<Subject> kernels;
  for (const SimdTarget& target : simd_targets()) {
    if (kernels.empty() || arguments.full || !arguments.exhaustive)
      kernels.push_back(kernel_subject(conversion, target));
  }
  ProgressLine line;
  return judge(conversion, kernels, {arguments.seed.value_or(1), arguments.exhaustive, [&](double done) {
                                       line.show(done, conversion.id());
                                     }});
}

}  // namespace

int check_command(const Arguments& arguments) {
  Run run = begin_run(arguments, arguments.conversion.any_given() ? "Exactile's kernel" : "Built-in suite");
  run.results = arguments.conversion.any_given() ? std::vector{check_conversion(arguments)}
                                                 : run_suite(all_checks(), arguments.words, arguments);
  return finish_run(arguments, run);
}

int prove_command(const Arguments& arguments) {
  Run run = begin_run(arguments, "Proof suite");
  Checks proofs;
  add_proof_checks(proofs);
  std::vector<std::string> patterns = arguments.words;
  for (std::string& pattern : patterns) {
    if (!pattern.starts_with("proof")) pattern.insert(0, "proof/");
  }
  run.results = run_suite(proofs, patterns, arguments);
  return finish_run(arguments, run);
}

int verify_command(const Arguments& arguments) {
  const std::string name = Path(arguments.table).filename().string();
  Run run = begin_run(arguments, name);
  const Conversion conversion = arguments.conversion.resolve();
  const std::string text = read_text(arguments.table, kMaxRunTableBytes);
  RunTable table;
  try {
    table = parse_run_table(text, conversion.from(), conversion.to());
  } catch (const InputError& error) {
    throw InputError("{}: {}", arguments.table, error.what());
  }
  run.results = {judge_table(conversion, table, name)};
  return finish_run(arguments, run);
}

int replay_command(const Arguments& arguments) {
  Run run = begin_run(arguments, Path(arguments.input).filename().string());
  run.results = {replay_file(arguments.input)};
  return finish_run(arguments, run);
}

}  // namespace exactile::cli
