#include "properties/suite/suite.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "core/error.hpp"
#include "core/parallel.hpp"

namespace exactile {
namespace {

enum class Selection { no, left_out, to_run };

std::vector<Selection> select(const Checks& checks, const std::vector<std::string>& patterns, bool full) {
  std::vector<Selection> selection(checks.size(), Selection::no);
  for (const std::string& pattern : patterns.empty() ? std::vector<std::string>{"*"} : patterns) {
    std::vector<std::size_t> matches;
    for (std::size_t i = 0; i < checks.size(); ++i) {
      if (selects(pattern, checks[i].id)) matches.push_back(i);
    }
    require(!matches.empty(), "pattern '{}' selects nothing; `exactile list checks` shows the ids", pattern);
    const bool takes_all =
        full || std::ranges::none_of(matches, [&](std::size_t i) { return checks[i].in_default; });
    for (const std::size_t i : matches) {
      selection[i] =
          std::max(selection[i], takes_all || checks[i].in_default ? Selection::to_run : Selection::left_out);
    }
  }
  return selection;
}

Result run_one(const Check& check, const SuiteOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  Result result = check.run(options);
  result.id = check.id;
  if (result.description.empty()) result.description = check.description;
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace

const Checks& all_checks() {
  static const Checks checks = [] {
    Checks list;
    // The slowest come first, so that the threads finish together.
    for (const auto add :
         {add_proof_checks, add_op_checks, add_conversion_laws, add_outside_checks, add_conversion_checks})
      add(list);
    return list;
  }();
  return checks;
}

std::vector<Result> run_checks(const Checks& checks, const std::vector<std::string>& patterns,
                               const SuiteOptions& options, const SuiteProgress& progress) {
  const std::vector<Selection> selection = select(checks, patterns, options.full);
  std::vector<Result> results;
  std::vector<std::pair<const Check*, std::size_t>> jobs;
  std::int64_t turn = 0;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const bool runs = selection[i] == Selection::to_run;
    const bool is_split = runs && checks[i].sweeps && options.exhaustive;
    if (selection[i] == Selection::no ||
        (!is_split && (runs ? turn++ : 0) % options.shard.count != options.shard.index))
      continue;
    if (runs) jobs.emplace_back(&checks[i], results.size());
    results.push_back({.id = checks[i].id});
  }
  std::mutex mutex;
  std::size_t done = 0;
  // A sweep has threads of its own.
  parallel_for(std::ssize(jobs), options.exhaustive ? 1 : available_threads(), [&](std::int64_t job) {
    const auto [check, slot] = jobs[job];
    if (const std::lock_guard lock(mutex); progress) progress(done, jobs.size(), check->id);
    results[slot] = run_one(*check, options);
    const std::lock_guard lock(mutex);
    ++done;
  });
  return results;
}

void expect_finding(Result& result, bool is_as_documented, const std::string& documented) {
  result.details["documented finding"] = documented;
  if (result.status == Status::fail && is_as_documented) {
    result.status = Status::expected_finding;
  } else if (result.status != Status::unknown) {
    result.status = Status::fail;
    result.findings.push_back(
        {"finding-changed", "this documented finding has changed or gone: " + documented});
  }
}

}  // namespace exactile
