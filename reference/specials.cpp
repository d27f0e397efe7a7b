#include "reference/round.hpp"

namespace exactile::reference {
namespace {

Code largest(const Format& format, bool negative) {
  return code_at(format, negative, largest_rank(format, negative));
}

Code sign_of(const Format& format, bool negative) { return negative ? format.sign_bit() : 0; }

/// NaN, or the largest value in a format that has none.
Code nan_or_largest(const Format& format, bool negative) {
  return format.has_nan() ? format.nan_code() | sign_of(format, negative) : largest(format, negative);
}

Code infinity_or_nearest(const Format& format, bool negative) {
  return format.has_infinity() ? format.infinity_code() | sign_of(format, negative)
                               : nan_or_largest(format, negative);
}

/// IEEE 754 section 7.4. Round-to-odd never leaves the finite range.
bool overflows_to_infinity(Rounding rounding, bool negative) {
  if (rounding == Rounding::toward_zero || rounding == Rounding::odd) return false;
  return rounding != (negative ? Rounding::up : Rounding::down);
}

Code nan_bits(const Format& format, NanBits rule, bool negative, Code payload) {
  const Code quiet = nan_or_largest(format, negative);
  if (format.specials != Specials::ieee) return quiet;
  switch (rule) {
    case NanBits::quiet: return quiet;
    case NanBits::ones: return quiet | format.magnitude_mask();
    case NanBits::payload: return quiet | payload;
    case NanBits::raw_payload:
      return payload == 0 ? format.nan_code() : infinity_or_nearest(format, negative) | payload;
  }
  return quiet;
}

}  // namespace

Outcome nan_outcome(const Format& format, const Policy& policy, bool negative, Code payload) {
  switch (policy.nan) {
    case OnNan::nan: return {nan_bits(format, policy.nan_bits, negative, payload)};
    case OnNan::zero: return {0};
    case OnNan::opposite_zero: return {code_at(format, !negative, 0)};
    case OnNan::largest: return {largest(format, false)};
    case OnNan::unspecified: break;
  }
  return {0, false};
}

Outcome infinity_outcome(const Format& format, const Policy& policy, bool negative) {
  if (policy.infinity == OnInfinity::keep) return {infinity_or_nearest(format, negative)};
  if (policy.infinity == OnInfinity::nan) return {nan_or_largest(format, negative)};
  return {largest(format, negative), policy.infinity != OnInfinity::unspecified};
}

Outcome overflow_outcome(const Format& format, const Policy& policy, bool negative) {
  if (policy.overflow == OnOverflow::nan) return {nan_or_largest(format, negative)};
  if (policy.overflow == OnOverflow::ieee && overflows_to_infinity(policy.rounding, negative)) {
    return {infinity_or_nearest(format, negative)};
  }
  return {largest(format, negative), policy.overflow != OnOverflow::unspecified};
}

Outcome outside_domain_outcome(const Format& format, const Policy& policy, bool is_zero) {
  if (!is_zero) return {format.nan_code(), policy.negative != OnNegative::unspecified};
  return {policy.zero == OnZero::smallest ? 0 : format.nan_code(), policy.zero != OnZero::unspecified};
}

}  // namespace exactile::reference
