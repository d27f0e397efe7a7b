#pragma once

#include "core/result.hpp"

namespace exactile {

/// One run from several. The shards of a job become the results that it would have given unsharded.
/// Throws an InputError that names a shard that is missing or doubled.
Run merge_runs(std::vector<Run> runs);

/// Differs between runs of different versions of Exactile, or on different files.
std::string build_of(const Run& run);

}  // namespace exactile
