#pragma once

#include <string>

#include "core/files.hpp"
#include "core/result.hpp"

namespace exactile {

// Both are made from the text of results.json alone.
std::string html_report(const std::string& results_json);
std::string junit_report(const std::string& results_json);

/// Writes results.json, junit.xml, report.html and the replay files.
void write_reports(const Path& folder, const Run& run);

}  // namespace exactile
