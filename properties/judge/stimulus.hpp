#pragma once

#include <vector>

#include "properties/judge/observation.hpp"

namespace exactile {

struct Stimulus {
  std::vector<Code> inputs;
  std::vector<std::uint32_t> random;  // one for each input under stochastic rounding, else empty
};

/// Every code of a source of up to 16 bits. For a wider one: special values, and in every binade the target's
/// values and midpoints with their neighbours (all of them, up to a 16-bit target), inputs that differ from a
/// midpoint in one bit, and random significands. Inputs are in ascending order of code.
Stimulus make_stimulus(const Conversion& conversion, std::uint64_t seed);

/// An input with its expected result, which also stands in for the actual one.
Observation expect(const Conversion& conversion, Code input, std::uint32_t random = 0);
Observations expect_stimulus(const Conversion& conversion, std::uint64_t seed);

}  // namespace exactile
