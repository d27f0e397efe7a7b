#pragma once

#include <nlohmann/json_fwd.hpp>

#include "properties/judge/rig.hpp"

namespace exactile {

/// Runs the FrequencyTest on a subject. Returns its finding, if it has one, and notes in the result what it
/// could have shown. `wrong` gets the results that are neither neighbour, in order of input.
std::optional<Finding> test_frequencies(Rig& rig, std::uint64_t seed, Result& result, Observations& wrong);

/// Runs a saved statistical test again.
Result replay_frequency(const nlohmann::json& file);

}  // namespace exactile
