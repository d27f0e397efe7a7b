#pragma once

#include "properties/ops/op_trial.hpp"

namespace exactile {

/// One finding for each cause that the wrong elements show by their values and places.
std::vector<Finding> classify_op(const Op& op, std::span<const OpTrial> trials, const Tolerance& tolerance);

/// The same, but a hypothesis that no right output contradicts takes those that it predicts, and comes first.
std::vector<Finding> diagnose_op(const Op& op, std::span<const OpTrial> trials, const Tolerance& tolerance);

/// The trial's own finding, if it alone shows `finding`, which is one of the `causes` that a diagnosis gave.
std::optional<Finding> shown_by(const Op& op, const OpTrial& trial, const Tolerance& tolerance,
                                const Finding& finding, const std::vector<Finding>& causes);

}  // namespace exactile
