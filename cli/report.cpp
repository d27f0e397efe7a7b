#include <fmt/format.h>

#include <algorithm>

#include "cli/output.hpp"
#include "core/error.hpp"
#include "core/merge.hpp"
#include "core/results_file.hpp"
#include "reports/reports.hpp"

namespace exactile::cli {
namespace {

constexpr std::size_t kMostShown = 30;

bool is_same_folder(const Path& a, const Path& b) {
  return std::filesystem::exists(a) && std::filesystem::exists(b) && std::filesystem::equivalent(a, b);
}

Run merged_run(const Arguments& arguments) {
  const bool is_in_place = is_same_folder(arguments.out, arguments.words.front());
  // As results.json would hold it, since a label need not be UTF-8.
  const Run request = parse_results(results_json(begin_run(arguments, "", is_in_place)));
  require(!arguments.out.empty() || (request.label.empty() && request.meta.empty()),
          "--label and --meta change results.json, so they need --out DIR");
  require(!is_same_folder(arguments.out, arguments.baseline), "--out {} would replace the baseline",
          arguments.out);
  std::vector<Run> runs;
  for (const std::string& folder : arguments.words) {
    require(arguments.words.size() == 1 || !is_same_folder(arguments.out, folder),
            "--out {} would replace one of the runs to be merged", arguments.out);
    runs.push_back(read_results(folder));
  }
  Run run = merge_runs(std::move(runs));
  if (!request.label.empty()) run.label = request.label;
  for (const auto& [key, value] : request.meta) run.meta[key] = value;
  return run;
}

void print_comparison(const Comparison& comparison) {
  std::size_t shown = 0;
  for (const Change& change : comparison.changes) {
    if (change.kind >= ChangeKind::still_failing || ++shown > kMostShown) continue;
    fmt::print("{}: {}{}\n", name_of(change.kind), change.id,
               change.note.empty() ? "" : " (" + change.note + ")");
  }
  if (shown > kMostShown) fmt::print("... and {} more\n", shown - kMostShown);
  std::vector<std::string> counts;
  for (const ChangeKind kind : all_of_enum<ChangeKind>()) {
    if (comparison.count(kind) > 0)
      counts.push_back(fmt::format("{} {}", comparison.count(kind), name_of(kind)));
  }
  if (counts.empty()) counts.emplace_back("no change");
  fmt::print("{} since the baseline ({})\n", comparison.outcome(), fmt::join(counts, ", "));
}

}  // namespace

int report_command(const Arguments& arguments) {
  const Run run = merged_run(arguments);
  std::optional<Comparison> compared;
  if (!arguments.baseline.empty()) compared = compare_runs(read_results(arguments.baseline), run);
  const Comparison* comparison = compared ? &*compared : nullptr;

  std::string folder = arguments.out;
  if (!folder.empty()) {
    write_stored_run(folder, run, comparison);
  } else if (arguments.words.size() == 1) {
    folder = arguments.words.front();
    rewrite_reports(folder, run, comparison);
  }
  const int status = print_run(run, folder);
  if (comparison == nullptr) return status;
  print_comparison(*comparison);
  return comparison->exit_status();
}

}  // namespace exactile::cli
