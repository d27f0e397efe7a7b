#pragma once

#include <string>

#include "core/result.hpp"

namespace exactile {

constexpr int kResultsSchema = 1;

/// The text of results.json.
std::string results_json(const Run& run);

/// Where a finding's replay file goes, relative to the results folder. The name is a hash of its text.
std::string replay_path(const Finding& finding);

}  // namespace exactile
