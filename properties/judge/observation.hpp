#pragma once

#include <vector>

#include "core/conversion.hpp"
#include "reference/outcome.hpp"

namespace exactile {

/// Bit for bit, except that any NaN matches any NaN unless the profile fixes its bits.
inline bool is_acceptable(const Conversion& conversion, const reference::Outcome& expected, Code actual) {
  if (actual == expected.code || !expected.specified) return true;
  const Format& to = conversion.to();
  return !conversion.policy().nan_bits_judged && to.is_nan(expected.code) && to.is_nan(actual) &&
         actual <= to.mask();
}

/// What a subject gave for the inputs from `input` to `last`, which all have the same expected result.
struct Observation {
  Code input;
  Code last;
  std::uint32_t random;
  reference::Outcome expected;
  Code actual;
  bool tolerated = false;  // it is not what was expected, but a tolerance allows it

  std::uint64_t count() const { return last - input + 1; }
};

using Observations = std::vector<Observation>;

inline bool is_right(const Conversion& conversion, const Observation& o) {
  return o.tolerated || is_acceptable(conversion, o.expected, o.actual);
}

/// The `k`th of `size` places, in an order that visits them all. The stride is a large prime, so as not to
/// fall in step with the stimulus's own pattern.
inline std::size_t scattered(std::size_t k, std::size_t size) { return k * 2654435761U % size; }

/// Positions are told apart modulo this, the most elements that a vector is taken to have.
constexpr std::size_t kLanes = 64;

}  // namespace exactile
