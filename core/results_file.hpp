#pragma once

#include <string>
#include <string_view>

#include "core/files.hpp"
#include "core/result.hpp"

namespace exactile {

constexpr int kResultsSchema = 1;
constexpr std::uintmax_t kMaxResultsBytes = 512 << 20;
constexpr std::uintmax_t kMaxReplayBytes = 256 << 20;

/// The text of results.json, as docs/results.schema.json describes it. Times are kept to 0.1 ms.
std::string results_json(const Run& run);

/// The inverse of `results_json`. Each finding gets its `replay_file`, but not that file's text.
/// Throws an InputError that names the place if the text is damaged, or that it has a newer schema.
Run parse_results(std::string_view text);

/// The folder's results.json, with the text of each replay file that is still there.
Run read_results(const Path& folder);

/// Where a finding's replay file goes, relative to the results folder; empty if it has none.
/// The name is a hash of its text.
std::string replay_path(const Finding& finding);

}  // namespace exactile
