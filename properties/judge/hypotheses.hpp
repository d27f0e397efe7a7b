#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/conversion.hpp"

namespace exactile {

struct Cause {
  std::string name;       // as in results.json
  std::string behaviour;  // "rounds ties away from zero"
};

/// A way to get the conversion wrong, precise enough to predict every output.
struct Hypothesis {
  Cause cause;
  std::function<Code(Code input, std::uint32_t random)> predict;
  bool explains_specials = false;  // it speaks for NaN and infinite inputs too
  bool ignores_zero_sign = false;  // either zero bears it out
  bool must_hold_everywhere = false;
  bool is_rounding_mode = false;
  /// For two faults that act on the same inputs: the one that explains some of them by itself.
  int simpler = -1;
};

/// The simplest come first.
std::vector<Hypothesis> hypotheses_for(const Conversion& conversion);

}  // namespace exactile
