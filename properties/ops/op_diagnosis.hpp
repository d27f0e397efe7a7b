#pragma once

#include "core/result.hpp"
#include "properties/judge/tolerance.hpp"
#include "properties/ops/op.hpp"

namespace exactile {

/// One case with what a subject made of it.
struct OpTrial {
  OpCase c;
  Outputs before;  // what the outputs held when the subject started
  Outputs expected;
  Outputs actual;
};

/// A trial whose outputs are yet to be written. Poison is the expected bytes inverted, so it can never pass.
/// Nothing if the reference refuses the data.
std::optional<OpTrial> begin_trial(const Op& op, OpCase c);

struct WrongElement {
  const std::string* output;
  std::int64_t index;
};

/// Bit for bit, except that any NaN matches any NaN. `tolerated` gains those that only the tolerance allows.
std::vector<WrongElement> wrong_elements(const Op& op, const OpTrial& trial, const Tolerance& tolerance,
                                         std::uint64_t* tolerated = nullptr);

/// Throws an InputError if the tolerance means nothing for the op.
void require_tolerance_applies(const Op& op, const Tolerance& tolerance);

/// One finding for each cause that the wrong elements show by their values and places.
std::vector<Finding> classify_op(const Op& op, std::span<const OpTrial> trials, const Tolerance& tolerance);

/// The same, but a hypothesis that no right output contradicts takes those that it predicts, and comes first.
std::vector<Finding> diagnose_op(const Op& op, std::span<const OpTrial> trials, const Tolerance& tolerance);

/// "data float32[8], b float32[4], slices=2"
std::string describe(const OpCase& c);

}  // namespace exactile
