#pragma once

#include <type_traits>

#include "core/policy.hpp"
#include "reference/exact.hpp"
#include "reference/ladder.hpp"
#include "reference/outcome.hpp"

namespace exactile::reference {

/// The `bits`-bit number that stochastic and hybrid rounding compare the discarded fraction with.
struct Dither {
  Code value = 0;
  int bits = 0;
};

/// A magnitude lies `remainder / 2^places` of the way from rank `below` to the next.
template <class Int>
struct Bracket {
  Int below;
  Int remainder;
  int places;

  Int leading_bits(int count) const {
    return count >= places ? remainder << (count - places) : remainder >> (places - count);
  }
};

template <class Int>
Bracket<Int> bracket(const Exact<Int>& x, const Format& format) {
  const int binade = x.binade();
  int places = format.spacing(binade) - x.exponent;
  if constexpr (std::is_same_v<Int, Fixed>) {
    // Keeps the shifts in range. The fraction stays a little above zero, and no mode can tell the difference.
    places = std::min(places, 127);
  }
  const Int whole = places > 0 ? x.significand >> places : x.significand << -places;
  const Int remainder = places > 0 ? x.significand - (whole << places) : 0;
  return {whole + rank_offset(format, binade), remainder, std::max(places, 1)};
}

template <class Int>
bool takes_upper(const Bracket<Int>& b, bool negative, Rounding rounding, Dither dither) {
  const Int half = Int{1} << (b.places - 1);
  const bool below_is_odd = (b.below & 1) != 0;
  switch (rounding) {
    case Rounding::nearest_even: return b.remainder > half || (b.remainder == half && below_is_odd);
    case Rounding::nearest_away: return b.remainder >= half;
    case Rounding::toward_zero: return false;
    case Rounding::up: return b.remainder != 0 && !negative;
    case Rounding::down: return b.remainder != 0 && negative;
    case Rounding::odd: return b.remainder != 0 && !below_is_odd;
    case Rounding::stochastic: return (b.leading_bits(dither.bits) + dither.value) >> dither.bits != 0;
    // Not a slip: 0 >= 0 moves an exact value up, as Ascend's Cast page defines it.
    case Rounding::hybrid: return b.leading_bits(dither.bits) >= dither.value;
  }
  return false;
}

Outcome nan_outcome(const Format& format, const Policy& policy, bool negative, Code payload = 0);
Outcome infinity_outcome(const Format& format, const Policy& policy, bool negative);
Outcome overflow_outcome(const Format& format, const Policy& policy, bool negative);
/// For an input that is zero or negative, in a format that has neither.
Outcome outside_domain_outcome(const Format& format, const Policy& policy, bool is_zero);

/// The one rounding function. NaN, infinity, -0 and overflow go by the policy; every other value goes to one
/// of its two neighbours on the ladder.
template <class Int>
Outcome round(const Exact<Int>& x, const Format& format, const Policy& policy, Dither dither = {}) {
  if (x.kind == Kind::nan) return nan_outcome(format, policy, x.negative);
  if (!format.has_zero && (x.is_zero() || (x.negative && policy.negative != OnNegative::magnitude))) {
    return outside_domain_outcome(format, policy, x.is_zero());
  }
  const bool negative = x.negative && format.has_zero;
  if (x.kind == Kind::infinite) return infinity_outcome(format, policy, negative);
  const Outcome zero{code_at(format, negative && policy.signed_zero == SignedZero::keep, 0)};
  if (x.is_zero()) return zero;

  const int binade = x.binade();
  const bool wraps = policy.overflow == OnOverflow::wrap;
  if (binade > format.max_exponent() && !wraps) return overflow_outcome(format, policy, negative);
  if (!format.has_zero && binade < format.min_exponent()) {
    return {policy.underflow == OnUnderflow::nan ? format.nan_code() : 0};
  }
  Rounding rounding = policy.rounding;
  if (rounding == Rounding::hybrid) {
    if (binade < kHiFloat8MinExponent - 1) return zero;
    if (std::abs(binade) <= 3) rounding = Rounding::nearest_away;
  }

  const Bracket<Int> b = bracket(x, format);
  // ONNX's unsaturated cast to E8M0 holds the input itself to the range, at the top as at the bottom.
  if (!format.has_zero && policy.overflow == OnOverflow::nan && binade == format.max_exponent() &&
      b.remainder != 0)
    return overflow_outcome(format, policy, negative);
  const Int rank = b.below + (takes_upper(b, negative, rounding, dither) ? 1 : 0);
  if (rank > largest_rank(format, negative) && !wraps) return overflow_outcome(format, policy, negative);
  const auto kept = static_cast<Code>(rank & ~Code{0});
  if (kept == 0 || (policy.flushes_outputs() && is_subnormal_rank(format, kept))) return zero;
  return {code_at(format, negative, kept)};
}

}  // namespace exactile::reference
