#include "reports/reports.hpp"

#include <fmt/core.h>

#include <deque>
#include <future>

#include "core/hash.hpp"
#include "core/result_text.hpp"
#include "core/results_file.hpp"
#include "reports/sections.hpp"

namespace exactile {
namespace {

using namespace reports;

/// The child of <testcase> for a status. A waived result is skipped, since it did not pass.
std::string junit_element(Status status) {
  if (is_failure(status)) return "failure";
  if (status == Status::unknown) return "error";
  return status == Status::pass || status == Status::expected_finding ? "" : "skipped";
}

View junit_case(const Result& result) {
  const std::string element = junit_element(result.status);
  std::string message = name_of(result.status);
  std::string text;
  if (rank_of(result.status) < rank_of(Status::pass) || !result.evidence.tolerance.empty() ||
      !result.evidence.unverified.empty()) {
    text = result_text(result);
  }
  for (const Finding& finding : result.findings) {
    if (&finding == result.findings.data())
      message += fmt::format(", {}: {}", finding.cause, shortened(finding.message, 300));
    if (const std::string command = replay_command(finding); !command.empty()) text += command + "\n";
  }
  return {{"id", result.id},
          {"family", family_of(result)},
          {"seconds", fmt::format("{:.4f}", result.seconds)},
          {"element", element},
          {"type", name_of(result.status)},
          {"message", message},
          {"text", text}};
}

std::string junit_report(const Run& run) {
  Template one_case("junit_case");
  std::string cases;
  std::map<std::string, std::uint64_t> counts;
  double seconds = 0;
  for (const Result& result : run.results) {
    cases += one_case.fill(junit_case(result));
    ++counts[junit_element(result.status)];
    seconds += result.seconds;
  }
  Facts properties(run.meta.begin(), run.meta.end());
  properties.insert(properties.end(), run.environment.begin(), run.environment.end());
  return Template("junit").fill(
      {{"label", run.label},
       {"totals",
        fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.4f}")", run.results.size(),
                    counts["failure"], counts["error"], counts["skipped"], seconds)},
       {"properties", facts_view(properties)},
       {"cases", cases}});
}

using Files = std::deque<AtomicFile>;

/// Nothing is replaced until every file is written, so that the folder never mixes two runs.
void write_together(Files& files, const Path& folder, const Reports& reports) {
  files.emplace_back(folder / "report.html").write(reports.html);
  files.emplace_back(folder / "junit.xml").write(reports.junit);
  files.emplace_back(folder / "summary.md").write(reports.markdown);
  for (AtomicFile& file : files) file.commit();
}

void write_folder(const Path& folder, const Run& run, const std::string& json, const Reports& reports) {
  std::filesystem::create_directories(folder);
  Files files;
  files.emplace_back(folder / "results.json").write(json);
  for (const Result& result : run.results) {
    for (const Finding& finding : result.findings) {
      if (finding.replay.empty()) continue;
      const Path path = folder / replay_path(finding);
      std::filesystem::create_directories(path.parent_path());
      write_text(path, finding.replay);
    }
  }
  write_together(files, folder, reports);
}

View page_view(const Run& run, const std::string& results_json, const Comparison* comparison) {
  const FindingsSection findings = findings_section(run);
  const auto started = run.environment.find("started");
  return {{"label", run.label.empty() ? "Unnamed run" : run.label},
          {"date", started == run.environment.end()
                       ? ""
                       : shortened(started->second.substr(0, started->second.find('T')), 40)},
          {"fingerprint", hash_contents(results_json)},
          {"overview", overview_view(run)},
          {"main_causes", findings.summary},
          {"changes", comparison != nullptr ? changes_view(*comparison) : View()},
          {"reproduction", reproduction_view(run)},
          {"findings", findings.view},
          {"waivers", waivers_view(run)},
          {"gaps", gaps_view(run)},
          {"matrix", matrix_view(run)},
          {"requirements", requirements_view(run)},
          {"simulations", simulations_view(run)},
          {"proofs", proofs_view(run, findings.anchors)},
          {"campaigns", campaigns_view(run)},
          {"faults", faults_view(run)},
          {"browser", browser_view(run, findings.anchors)}};
}

/// `run` is what `results_json` holds.
Reports render(const Run& run, const std::string& results_json, const Comparison* comparison) {
  std::future<std::string> junit = std::async(std::launch::async, junit_report, std::cref(run));
  const View page = page_view(run, results_json, comparison);
  return {Template("report").fill(page), junit.get(), Template("summary", Quoting::markdown).fill(page)};
}

}  // namespace

Reports render_reports(const std::string& results_json, const Comparison* comparison) {
  return render(parse_results(results_json), results_json, comparison);
}

void write_reports(const Path& folder, const Run& run) {
  const std::string json = results_json(run);
  write_folder(folder, run, json, render_reports(json));
}

void write_stored_run(const Path& folder, const Run& run, const Comparison* comparison) {
  const std::string json = results_json(run);
  write_folder(folder, run, json, render(run, json, comparison));
}

void rewrite_reports(const Path& folder, const Run& run, const Comparison* comparison) {
  Files files;
  write_together(files, folder,
                 render(run, read_text(folder / "results.json", kMaxResultsBytes), comparison));
}

}  // namespace exactile
