#pragma once

#include "properties/judge/hypotheses.hpp"
#include "properties/judge/observation.hpp"

namespace exactile {

struct Explanation {
  std::vector<Cause> causes;
  std::vector<int> cause_of;  // for each observation; -1 if it is right, or if no hypothesis accounts for it
  std::string rivals;         // hypotheses that fit, but that these observations cannot tell apart
};

/// Accounts for as many mismatches as it can with the fewest hypotheses. One may hold in only some binades,
/// but in each of those no observation may contradict it.
Explanation fit_hypotheses(const Conversion& conversion, const Observations& observations);

}  // namespace exactile
