#pragma once

#include <functional>

#include "properties/judge/observation.hpp"

namespace exactile {

struct Cause {
  std::string name;       // as in results.json
  std::string behaviour;  // "rounds ties away from zero"
};

struct Explanation {
  /// For any wrong observation; null if no hypothesis accounts for it.
  std::function<const Cause*(const Observation&)> cause_of;
  std::string rivals;  // hypotheses that fit, but that these observations cannot tell apart
};

/// Accounts for as many mismatches as it can with the fewest hypotheses. One may hold in only some binades,
/// but in each of those no observation may contradict it.
Explanation fit_hypotheses(const Conversion& conversion, const Observations& observations);

/// New inputs, near the wrong ones, on which the hypotheses that account for those disagree. In ascending
/// order.
std::vector<Code> telling_inputs(const Conversion& conversion, const Observations& observations,
                                 std::uint64_t seed);

}  // namespace exactile
