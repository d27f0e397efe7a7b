#include "cli/output.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/subject_arguments.hpp"
#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/result_text.hpp"
#include "optimized/simd/target.hpp"
#include "properties/fuzz/campaign_folder.hpp"
#include "reports/environment.hpp"
#include "reports/reports.hpp"

namespace exactile::cli {
namespace {

constexpr std::size_t kMostShown = 30;

void require_writable_folder(const Path& folder) {
  Path existing = std::filesystem::absolute(folder);
  while (!std::filesystem::exists(existing)) existing = existing.parent_path();
  require(std::filesystem::is_directory(existing) && access(existing.c_str(), W_OK) == 0,
          "cannot write to --out {}: {} is not a writable folder", folder.string(), existing.string());
}

}  // namespace

ProgressLine::~ProgressLine() {
  if (shown_ != start_) std::fputs(kErase, stderr);
}

void ProgressLine::show(double fraction, std::string_view activity) {
  const Clock::time_point now = Clock::now();
  if (now - shown_ < std::chrono::milliseconds(100) || isatty(STDERR_FILENO) == 0) return;
  shown_ = now;
  fmt::print(stderr, "{}{:3.0f}% {:4.0f} s  {:.64}", kErase, 100 * fraction,
             std::chrono::duration<double>(now - start_).count(), activity);
}

Run begin_run(const Arguments& arguments, const std::string& default_label, bool keeps_campaign) {
  if (!arguments.out.empty()) {
    require_writable_folder(arguments.out);
    require(keeps_campaign || !holds_campaign(arguments.out),
            "--out {} would replace a campaign's results; name another folder", arguments.out);
  }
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
  run.environment.merge(describe_build_and_host());
  run.shard = shard_of(arguments);
  if (!arguments.waivers.empty()) run.input_hashes[arguments.waivers] = hash_file(arguments.waivers);
  return run;
}

int finish_run(const Arguments& arguments, Run run, const Waivers& waivers) {
  apply_waivers(waivers, run);
  if (!arguments.out.empty()) write_reports(arguments.out, run);
  return print_run(run, arguments.out);
}

int print_run(const Run& run, const std::string& folder) {
  std::map<Status, std::size_t> counts;
  std::size_t shown = 0;
  for (const Result& result : run.results) {
    ++counts[result.status];
    const bool is_trouble =
        is_failure(result.status) || result.status == Status::unknown || result.status == Status::waived;
    const bool is_wanted =
        is_trouble || (run.results.size() <= kMostShown && result.status != Status::not_run);
    if (is_wanted && ++shown <= kMostShown) fmt::print("{}", result_text(result, folder));
  }
  if (shown > kMostShown) fmt::print("... and {} more\n", shown - kMostShown);

  for (const WaiverRecord& waiver : run.waivers) {
    if (waiver.state == WaiverState::stale)
      fmt::print("STALE waiver {}: it covers no failure of this run\n", waiver.id);
    if (waiver.state == WaiverState::expired)
      fmt::print("EXPIRED waiver {}: it ended on {}\n", waiver.id, waiver.expires);
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  const Verdict verdict = verdict_of(run.results);
  const bool leans_on_waivers = verdict == Verdict::conforms && counts.contains(Status::waived);
  fmt::print("{}{}: {} ({})\n", run.label,
             run.shard.count > 1 ? fmt::format(", shard {}/{}", run.shard.index, run.shard.count) : "",
             leans_on_waivers ? "accepted only with waivers" : name_of(verdict), fmt::join(parts, ", "));
  if (!folder.empty()) {
    fmt::print("report: {}\n", (Path(folder) / "report.html").string());
  } else if (verdict == Verdict::does_not_conform) {
    fmt::print("--out DIR saves the report and the replay files\n");
  }
  return static_cast<int>(verdict);
}

}  // namespace exactile::cli
