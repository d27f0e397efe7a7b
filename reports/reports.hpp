#pragma once

#include <string>

#include "core/files.hpp"
#include "core/result.hpp"
#include "reports/comparison.hpp"

namespace exactile {

struct Reports {
  std::string html;
  std::string junit;
  std::string markdown;
};

/// All three come from the text of results.json alone, and from the comparison if there is one.
Reports render_reports(const std::string& results_json, const Comparison* comparison = nullptr);

/// Writes results.json, report.html, junit.xml, summary.md and the replay files.
void write_reports(const Path& folder, const Run& run);

/// The same for a run that was read from results.json files, which saves reading it back once more.
void write_stored_run(const Path& folder, const Run& run, const Comparison* comparison = nullptr);

/// Writes the three reports afresh for the run that was read from this folder. Its results.json is left as it
/// is.
void rewrite_reports(const Path& folder, const Run& run, const Comparison* comparison = nullptr);

}  // namespace exactile
