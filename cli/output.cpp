#include "cli/output.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/error.hpp"
#include "core/results_file.hpp"
#include "optimized/simd/target.hpp"
#include "reports/reports.hpp"

namespace exactile::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr std::size_t kMostShown = 30;

void require_writable_folder(const Path& folder) {
  Path existing = std::filesystem::absolute(folder);
  while (!std::filesystem::exists(existing)) existing = existing.parent_path();
  require(std::filesystem::is_directory(existing) && access(existing.c_str(), W_OK) == 0,
          "cannot write to --out {}: {} is not a writable folder", folder.string(), existing.string());
}

void print_finding(const Finding& finding, const std::string& folder) {
  fmt::print("  {}: {}\n", finding.cause, finding.message);
  for (const auto& [name, value] : finding.witness) fmt::print("    {:<11} {}\n", name, value);
  std::vector<std::string> ranges;
  for (const auto& [first, last] : finding.ranges)
    ranges.push_back(first == last ? first : fmt::format("{}..{}", first, last));
  if (ranges.size() > 6) {
    ranges.resize(6);
    ranges.emplace_back("...");
  }
  if (!ranges.empty()) fmt::print("    {:<11} {} in {}\n", "inputs", finding.count, fmt::join(ranges, ", "));
  if (!finding.replay.empty() && !folder.empty())
    fmt::print("    {:<11} {}\n", "replay", (Path(folder) / replay_path(finding)).string());
}

void print_result(const Result& result, const std::string& folder) {
  std::string status = name_of(result.status);
  for (char& c : status) c = static_cast<char>(std::toupper(c));
  const Evidence& evidence = result.evidence;
  fmt::print("{} {} ({}, {} {}{})\n", status, result.id, name_of(evidence.kind), evidence.cases,
             evidence.kind == EvidenceKind::proved ? "obligations" : "cases",
             evidence.unspecified > 0 ? fmt::format(", {} unspecified", evidence.unspecified) : "");
  for (const Finding& finding : result.findings) print_finding(finding, folder);
  for (const char* key : {"unknown", "note"}) {
    if (result.details.contains(key)) fmt::print("  {}\n", result.details.at(key));
  }
}

}  // namespace

ProgressLine::~ProgressLine() {
  if (shown_ != start_) std::fputs(kEraseLine, stderr);
}

void ProgressLine::show(double fraction, std::string_view activity) {
  const Clock::time_point now = Clock::now();
  if (now - shown_ < std::chrono::milliseconds(100) || isatty(STDERR_FILENO) == 0) return;
  shown_ = now;
  fmt::print(stderr, "{}{:3.0f}% {:4.0f} s  {:.64}", kEraseLine, 100 * fraction,
             std::chrono::duration<double>(now - start_).count(), activity);
}

Run begin_run(const Arguments& arguments, const std::string& default_label) {
  if (!arguments.out.empty()) require_writable_folder(arguments.out);
  Run run{arguments.label.empty() ? default_label : arguments.label};
  for (const std::string& pair : arguments.meta) {
    const std::size_t equals = pair.find('=');
    require(equals != std::string::npos && equals > 0, "--meta takes KEY=VALUE, not '{}'", pair);
    run.meta[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  std::vector<std::string> targets;
  for (const SimdTarget& target : simd_targets()) targets.push_back(target.name);
  run.environment = {{"exactile", EXACTILE_VERSION},
                     {"command", arguments.command_line},
                     {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
                     {"simd targets", fmt::format("{}", fmt::join(targets, ", "))}};
  return run;
}

int finish_run(const Arguments& arguments, const Run& run) {
  if (!arguments.out.empty()) write_reports(arguments.out, run);
  std::map<Status, std::size_t> counts;
  std::size_t shown = 0;
  for (const Result& result : run.results) {
    ++counts[result.status];
    const bool is_trouble = is_failure(result.status) || result.status == Status::unknown;
    const bool is_wanted =
        is_trouble || (run.results.size() <= kMostShown && result.status != Status::not_run);
    if (is_wanted && ++shown <= kMostShown) print_result(result, arguments.out);
  }
  if (shown > kMostShown) fmt::print("... and {} more\n", shown - kMostShown);

  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  const Verdict verdict = verdict_of(run.results);
  fmt::print("{}: {} ({})\n", run.label, name_of(verdict), fmt::join(parts, ", "));
  if (!arguments.out.empty()) {
    fmt::print("report: {}\n", (Path(arguments.out) / "report.html").string());
  } else if (verdict == Verdict::does_not_conform) {
    fmt::print("--out DIR saves the report and the replay files\n");
  }
  return static_cast<int>(verdict);
}

}  // namespace exactile::cli
