#pragma once

#include "core/conversion.hpp"

namespace exactile {

/// What makes an input hard for a conversion. The first that applies.
enum class InputClass {
  nan,
  infinite,
  past_largest,
  zero,
  below_smallest,
  subnormal_input,
  subnormal_result,
  exact,
  tie_to_even_below,
  tie_to_even_above,
  carry,  // between a binade's last value and the next binade, past the tie
  just_above_tie,
  just_below_tie,
  above_tie,
  below_tie,
};
constexpr auto names_of(InputClass) {
  return spellings("NaN", "infinite", "past the largest value", "zero", "below the smallest value",
                   "subnormal input", "subnormal result", "exact", "halfway, even below",
                   "halfway, even above", "carries into the exponent", "just above halfway",
                   "just below halfway", "above halfway", "below halfway");
}

struct InputFacts {
  InputClass kind;
  bool negative;
  int binade;                // floor(log2) of the magnitude, if it is finite and not zero
  std::uint32_t fraction{};  // the top 32 bits of how far it lies from the neighbour nearer zero
};

InputFacts classify(const Conversion& conversion, Code input);

/// The results of rounding toward zero and away from it, with saturation.
std::pair<Code, Code> neighbours(const Conversion& conversion, Code input);

inline bool is_nearest(Rounding rounding) {
  return rounding == Rounding::nearest_even || rounding == Rounding::nearest_away;
}

/// "0x3f818000  1.01171875"
std::string show_code(const Format& format, Code code);

}  // namespace exactile
