#include <fmt/core.h>

#include <algorithm>

#include "reports/sections.hpp"
#include "reports/tally.hpp"

// What the verdict rests on: how to repeat the run, and what it did not check.

namespace exactile::reports {

View reproduction_view(const Run& run) {
  static const std::map<std::string_view, const char*> kNames = {
      {"exactile", "Exactile"}, {"commit", "Commit"},
      {"compiler", "Compiler"}, {"libraries", "Libraries"},
      {"cpu", "CPU"},           {"system", "System"},
      {"started", "Started"},   {"simd targets", "SIMD targets"}};
  Facts facts;
  for (const auto& [name, value] : run.environment) {
    if (name == "command") continue;
    facts.emplace(name == "exactile" ? facts.begin() : facts.end(),
                  kNames.contains(name) ? kNames.at(name) : name, value);
  }
  const Texts solvers = Tally(run, [](const Result& r) {
                          return Texts{r.evidence.kind == EvidenceKind::proved ? r.subject : ""};
                        }).texts();
  if (!solvers.empty()) facts.emplace_back("Solver", abridged(solvers, 3));
  const Texts seeds = Tally(run, [](const Result& r) {
                        return Texts{r.evidence.seed ? std::to_string(*r.evidence.seed) : ""};
                      }).texts();
  if (!seeds.empty()) facts.emplace_back(seeds.size() > 1 ? "Seeds" : "Seed", abridged(seeds, 16));
  if (run.shard.count > 1)
    facts.emplace_back("Shard", fmt::format("{}/{}", run.shard.index, run.shard.count));
  if (!run.job.empty()) facts.emplace_back("Job", run.job);
  const auto command = run.environment.find("command");
  return {{"command", command == run.environment.end() ? "" : command->second},
          {"facts", facts_view(facts)},
          {"hashes", facts_view({run.input_hashes.begin(), run.input_hashes.end()})}};
}

View gaps_view(const Run& run) {
  constexpr std::size_t kMostFamilies = 40;
  const auto families = group_by(results_where(run, [](const Result&) { return true; }),
                                 [](const Result* r) { return family_of(*r); });
  const auto row = [](const auto& group) -> View {
    const auto& [family, results] = group;
    const auto cell = [&](Status status) -> View {
      const std::uint64_t count = std::ranges::count(results, status, &Result::status);
      return {{"count", unless_zero(count)}, {"filter", "status=" + name_of(status)}};
    };
    const std::uint64_t judged = std::ranges::count_if(results, is_judged, &Result::status);
    const std::uint64_t partly =
        std::ranges::count_if(results, [](const Result* r) { return r->evidence.unspecified > 0; });
    return {{"title", family_title(family)},
            {"family", url_encoded(family)},
            {"judged", judged},
            {"total", results.size()},
            {"share", percent(judged, results.size())},
            {"cells", Views{cell(Status::not_run),
                            cell(Status::unsupported),
                            cell(Status::unknown),
                            {{"count", unless_zero(partly)}, {"filter", "q=%22not+judged%22"}}}}};
  };
  return {
      {"families", views_of(families, row, kMostFamilies)},
      {"more_families", left_out(families.size(), kMostFamilies)},
      {"any_not_run", count_of(run, Status::not_run) > 0},
      {"tolerances", Tally(run, tolerance_of).view()},
      {"unverified", Tally(run, unverified_of).view()},
      {"targets", Tally(run, [](const Result& r) { return Texts{detail_of(r, "targets not run")}; }).view()},
      {"assumptions", Tally(run, assumptions_of).view()}};
}

}  // namespace exactile::reports
