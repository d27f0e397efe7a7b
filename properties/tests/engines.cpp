// The conversion and op properties, with neither Z3 nor RapidCheck, so that they cross-compile: see `./dev
// arm`.

#include <fmt/core.h>

#include <atomic>

#include "properties/judge/judge.hpp"
#include "properties/ops/agreement.hpp"

namespace exactile {
namespace {

constexpr int kOpCases = 300;

using Job = std::function<std::optional<std::string>()>;

/// Every pair in its default mode, and from the wide floats in every mode.
void add_conversions(std::vector<Job>& jobs) {
  for (const Format& from : all_formats()) {
    for (const Format& to : all_formats()) {
      for (const Rounding rounding : all_of_enum<Rounding>()) {
        const bool is_wide_float = !from.is_integer() && from.bits >= 16;
        if (!rounding_applies(from, to, rounding) || (rounding != default_rounding(to) && !is_wide_float))
          continue;
        jobs.emplace_back([conversion = Conversion({from, to, rounding})]() -> std::optional<std::string> {
          const Result result =
              judge(conversion, {kernel_subject(conversion, best_simd_target())}, {.in_depth = false});
          if (result.status == Status::pass) return std::nullopt;
          return fmt::format("{}: {}", result.id,
                             result.findings.empty() ? "not judged" : result.findings[0].message);
        });
      }
    }
  }
}

std::optional<std::string> disagreement(const Op& op, Planner planner) {
  RandomDraw draw(1);
  for (int judged = 0; judged < kOpCases;) {
    try {
      const Setting setting = draw_setting(draw, op, planner, std::nullopt);
      const auto [finding, simulation] = compare_engines(op, op.draw(draw), setting);
      if (finding) return fmt::format("op/{}/{}: {}", op.name, name_of(planner), finding->message);
      judged += simulation ? 1 : 0;
    } catch (const DoesNotFit&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace
}  // namespace exactile

int main() {
  using namespace exactile;
  std::vector<Job> jobs;
  add_conversions(jobs);
  const std::size_t conversions = jobs.size();
  for (const Op& op : all_ops()) {
    for (const auto& paths : op.paths) jobs.emplace_back([&] { return disagreement(op, paths.first); });
  }
  std::atomic<int> failures = 0;
  parallel_for(std::ssize(jobs), available_threads(), [&](std::int64_t job) {
    if (const std::optional<std::string> trouble = jobs[job]()) {
      fmt::print("FAIL {}\n", *trouble);
      ++failures;
    }
  });
  fmt::print("{}: {} conversions, and {} cases of each of {} op planners; {} failed\n",
             best_simd_target().name, conversions, kOpCases, jobs.size() - conversions, failures.load());
  return failures == 0 ? 0 : 1;
}
