#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "cli/arguments.hpp"
#include "core/waivers.hpp"

namespace exactile::cli {

/// One line that rewrites itself, if standard error is a terminal.
class ProgressLine {
 public:
  static constexpr const char* kErase = "\r\x1b[K";

  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(double fraction, std::string_view activity);

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

/// A run with its label, metadata and environment. Bad --meta or --out is refused here, before any work.
/// So is a campaign's folder, whose findings are in its results.json, unless the run will carry them on.
Run begin_run(const Arguments& arguments, const std::string& default_label, bool keeps_campaign = false);

/// Prints the findings and the verdict, and returns the exit status. `folder` holds the reports, if any do.
int print_run(const Run& run, const std::string& folder);

/// The same, after applying the waivers and writing the reports if --out was given.
int finish_run(const Arguments& arguments, Run run, const Waivers& waivers = {});

}  // namespace exactile::cli
