#include <unistd.h>

#include <csignal>

#include "cli/op_arguments.hpp"
#include "cli/output.hpp"
#include "cli/subject_arguments.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/patterns.hpp"
#include "core/results_file.hpp"
#include "properties/fuzz/campaign.hpp"
#include "properties/fuzz/targets.hpp"
#include "reports/reports.hpp"

namespace exactile::cli {
namespace {

constexpr double kOwnCaseSeconds = 120;
constexpr double kLogInterval = 60;

std::atomic<bool> interrupted = false;

std::vector<FuzzTarget> selected_targets(const Arguments& arguments) {
  std::vector<FuzzTarget> targets = built_in_targets(
      arguments.machine.empty() ? std::nullopt : std::optional(find_machine(arguments.machine)));
  const auto selects_target = [](const std::string& pattern, const FuzzTarget& target) {
    return selects(pattern, target.result.id) || selects("fuzz/" + pattern, target.result.id) ||
           selects("fuzz/*/" + pattern, target.result.id);
  };
  for (const std::string& pattern : arguments.words)
    require(std::ranges::any_of(targets, std::bind_front(selects_target, pattern)),
            "pattern '{}' selects nothing; try convert, op, plan or an op's name", pattern);
  std::erase_if(targets, [&](const FuzzTarget& target) {
    return !arguments.words.empty() && std::ranges::none_of(arguments.words, [&](const std::string& pattern) {
      return selects_target(pattern, target);
    });
  });
  return targets;
}

std::vector<FuzzTarget> targets_of(const Arguments& arguments, const std::optional<Program>& program) {
  const Tolerance tolerance = Tolerance::parse(arguments.tolerance);
  require(program || tolerance.kind == Tolerance::exact, "--tolerance needs --library or --command");
  require(arguments.machine.empty() || (!program && !arguments.conversion.any_given()),
          "--machine is for our simulated ops, and for --tiler");
  if (!arguments.tiler.empty()) {
    require(!program && !arguments.conversion.any_given(),
            "--tiler takes no conversion, --library or --command");
    const Machine machine = find_machine(arguments.machine.empty() ? "ascend-950" : arguments.machine);
    return {tiler_target({.command = arguments.tiler, .timeout = timeout_of(arguments)}, machine,
                         TilerLimits::of(keys_of(arguments.words)))};
  }
  if (arguments.conversion.any_given()) {
    require(arguments.words.empty(), "give patterns or a conversion, not both");
    const Conversion conversion = arguments.conversion.resolve();
    return {conversion_target(conversion,
                              program ? program_subject(conversion, *program, convention_of(arguments))
                                      : kernel_subject(conversion, best_simd_target()),
                              tolerance)};
  }
  if (!program) return selected_targets(arguments);
  require(!arguments.words.empty(),
          "say what your code does: a conversion with --from and --to, or an op by name");
  return {
      op_subject_target(find_op(arguments.words.front()), *program,
                        {.tolerance = tolerance, .pins = keys_of(std::span(arguments.words).subspan(1))})};
}

}  // namespace

int fuzz_command(const Arguments& given) {
  Arguments arguments = given;
  if (arguments.out.empty())
    arguments.out = arguments.shard.empty() ? "exactile-campaign"
                                            : fmt::format("exactile-campaign-{}", shard_of(arguments).index);
  require(arguments.seconds > 0, "--time must be above 0");
  const std::optional<Program> program = program_of(arguments);
  const std::vector<FuzzTarget> targets = targets_of(arguments, program);
  // A library that cannot be loaded is refused before the folder is touched.
  if (program && program->command.empty()) LibraryWorker{*program};
  const bool is_ours = !program && arguments.tiler.empty();
  const double timeout =
      is_ours ? timeout_of(arguments, kOwnCaseSeconds) : kOwnCaseSeconds + 4 * timeout_of(arguments);
  Run run =
      begin_run(arguments, is_ours ? "Fuzz campaign" : "Fuzz campaign on " + targets.front().result.subject,
                /*keeps_campaign=*/true);
  if (program) note_program(run, *program);
  run.job = job_of(arguments);

  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  std::optional<ProgressLine> line(std::in_place);
  double next_log = kLogInterval;
  const CampaignOptions options{
      .folder = arguments.out,
      .seconds = arguments.seconds,
      .cases = arguments.cases,
      .seed = arguments.seed.value_or(1),
      .workers = arguments.jobs > 0 ? arguments.jobs : available_threads(),
      .timeout = timeout,
      .interrupted = &interrupted,
      .save = [&](const Run& so_far) { write_reports(arguments.out, so_far); },
      .on_finding =
          [&](const Result& result, const Finding& finding) {
            fmt::print("{}FOUND {} {}: {}{}\n", isatty(STDOUT_FILENO) != 0 ? ProgressLine::kErase : "",
                       result.id, finding.cause, finding.message,
                       finding.replay.empty()
                           ? ""
                           : fmt::format(" ({})", (Path(arguments.out) / replay_path(finding)).string()));
            std::fflush(stdout);
          },
      .on_status =
          [&](const CampaignStatus& s) {
            const std::string status = fmt::format("{} cases, {:.0f}/s, {} features, {} findings", s.cases,
                                                   s.cases_a_second, s.features, s.findings);
            line->show(s.seconds / arguments.seconds, status);
            if (s.seconds < next_log || isatty(STDERR_FILENO) != 0) return;
            next_log += kLogInterval;
            fmt::print(stderr, "{:.0f} s: {}\n", s.seconds, status);
          }};
  run = run_campaign(targets, std::move(run), options);
  line.reset();
  std::uint64_t cases = 0;
  std::uint64_t features = 0;
  for (const Result& result : run.results) {
    cases += result.evidence.cases;
    features +=
        result.campaign && !result.campaign->coverage.empty() ? result.campaign->coverage.back().features : 0;
  }
  fmt::print("campaign so far: {} cases, {} features\n", cases, features);
  return print_run(run, arguments.out);
}

}  // namespace exactile::cli
