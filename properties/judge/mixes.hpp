#pragma once

#include "properties/judge/fit.hpp"

namespace exactile {

/// Two faults that act on the same inputs may each be contradicted alone. This looks for one hypothesis or
/// two that together predict every ordinary input, whatever happens to the sign of zero and past the largest
/// value.
std::optional<Explanation> fit_mix(const Conversion& conversion, const Observations& observations);

}  // namespace exactile
