#include <fmt/format.h>

#include "cli/output.hpp"
#include "properties/faults/catalogue.hpp"

namespace exactile::cli {
namespace {

void print_score(const std::vector<Result>& results) {
  std::size_t total = 0;
  std::size_t typical = 0;
  std::map<std::string, std::size_t> caught;
  fmt::print("{:<36}{:<12}{:<12}{:>11}  {}\n", "fault", "tier", "caught by", "cases", "typical test");
  for (const Result& result : results) {
    if (!result.seeded_fault) continue;
    const auto& [kind, tier, caught_by, cases, typical_test_catches] = *result.seeded_fault;
    fmt::print("{:<36}{:<12}{:<12}{:>11}  {}\n", result.id, tier, caught_by.empty() ? "SURVIVES" : caught_by,
               cases, typical_test_catches ? "catches" : "misses");
    ++total;
    ++caught[caught_by];
    typical += typical_test_catches ? 1 : 0;
  }
  const auto share = [&](std::size_t count) {
    return fmt::format("{} ({:.0f}%)", count,
                       100.0 * static_cast<double>(count) / static_cast<double>(total));
  };
  fmt::print("Of {} seeded faults, the default check catches {}, and a typical test {}; {} survive.\n", total,
             share(caught["default"]), share(typical), caught[""]);
  if (results.back().details.contains("note")) fmt::print("{}\n", results.back().details.at("note"));
}

}  // namespace

int faults_command(const Arguments& arguments) {
  Run run = begin_run(arguments, "Seeded faults");
  {
    ProgressLine line;
    run.results = faults::measure_suite(
        arguments.words, {arguments.seed.value_or(1), arguments.steering,
                          [&](double done, const std::string& what) { line.show(done, what); }});
  }
  print_score(run.results);
  return finish_run(arguments, std::move(run));
}

}  // namespace exactile::cli
