#pragma once

#include <algorithm>

#include "core/format.hpp"

// A format's magnitudes in ascending order are its *ladder*, and a magnitude's position on it is its *rank*.
// The ladder goes on past the largest value as if the exponent were unbounded, because overflow is judged
// after rounding.

namespace exactile::reference {

/// The rank of 2^exponent, from 2^-22 up.
int hifloat8_rank_of_power(int exponent);
Code hifloat8_code_at(Code rank);

/// Rank minus significand, for values in this binade written in units of `format.spacing(binade)`.
inline std::int64_t rank_offset(const Format& format, int binade) {
  if (format.is_integer()) return 0;
  if (format.family == Family::hifloat8) {
    if (binade < kHiFloat8MinExponent) return 0;
    return hifloat8_rank_of_power(binade) - (1 << hifloat8_mantissa_bits(binade));
  }
  const std::int64_t binades_up = binade > format.min_exponent() ? binade - format.min_exponent() : 0;
  return (binades_up - (format.has_zero ? 0 : 1)) * (std::int64_t{1} << format.mantissa_bits);
}

/// The rank of the greatest magnitude under 2^(binade + 1), for a binade within the format's range.
inline Code last_rank_in(const Format& format, int binade) {
  return low_bits(std::max(binade + 1 - format.spacing(binade), 0)) + rank_offset(format, binade);
}

inline Code largest_rank(const Format& format, bool negative) {
  if (format.family == Family::hifloat8) return hifloat8_rank_of_power(15);
  return format.is_integer() && negative ? format.sign_bit() : format.largest_code();
}

inline bool is_subnormal_rank(const Format& format, Code rank) {
  if (format.is_integer() || !format.has_zero) return false;
  return rank <
         (format.family == Family::hifloat8 ? hifloat8_rank_of_power(-15) : Code{1} << format.mantissa_bits);
}

/// The code of a value that is on the ladder and in range.
inline Code code_at(const Format& format, bool negative, Code rank) {
  if (format.is_integer()) return (negative ? 0 - rank : rank) & format.mask();
  const bool sign = negative && (rank != 0 || format.has_negative_zero());
  return (sign ? format.sign_bit() : 0) | (format.family == Family::hifloat8 ? hifloat8_code_at(rank) : rank);
}

}  // namespace exactile::reference
