#pragma once

#include "core/patterns.hpp"
#include "properties/judge/program.hpp"
#include "properties/suite/check.hpp"

namespace exactile {

const Checks& all_checks();

/// Told how many checks are done, of how many, and one that is running.
using SuiteProgress = std::function<void(std::size_t, std::size_t, const std::string&)>;

/// Runs what the patterns select, or everything. Selected checks that are left out come back as not run.
/// Throws an InputError, before running any, if a pattern selects nothing.
std::vector<Result> run_checks(const Checks& checks, const std::vector<std::string>& patterns,
                               const SuiteOptions& options, const SuiteProgress& progress = {});

/// Runs a replay file again. The result fails if the saved fault reproduces. `subject` takes the place of the
/// one that the file names.
Result replay_file(const Path& path, const std::optional<Program>& subject = {});

}  // namespace exactile
