#pragma once

#include "properties/judge/rig.hpp"

// Faults that depend on the call and not on the value alone: lane, tail, length, alignment, memory.

namespace exactile {

/// Whether there is time for thousands of them.
bool calls_are_cheap(const Rig& rig);

/// Runs one call. Any wrong value is reported as a `position` fault.
std::optional<Finding> judge_call(Rig& rig, Call& call);

/// The finding for the shortest call that can be found to fail as this one does.
Finding shrink_call(Rig& rig, Call call, const Finding& failure);

/// One or two inputs of each class and sign, among those that the subject got right.
Observations hard_values(const Conversion& conversion, const Observations& observations);

/// Puts hard values in every lane, tail length and element-aligned offset, and in a call past 2^16 elements.
/// Gives one finding for each cause.
std::vector<Finding> check_placements(Rig& rig, const Observations& hard);

/// A tail is often code of its own, which may be wrong at any exponent. So it gets a sample of the inputs
/// that were right in whole vectors.
std::optional<Finding> check_tail_values(Rig& rig, const Observations& observations);

/// If the subject gets this input right in some places and wrong in others, a call that shows it.
std::optional<Finding> depends_on_position(Rig& rig, const Observation& wrong);

}  // namespace exactile
