#include "core/policy.hpp"

namespace exactile {

Rounding default_rounding(const Format& to) {
  return to.family == Family::hifloat8 || !to.has_zero ? Rounding::nearest_away : Rounding::nearest_even;
}

Cast default_cast(const Format& from, const Format& to, bool saturate) {
  Policy policy{.rounding = default_rounding(to)};
  if (saturate || to.is_integer()) {
    policy.overflow = OnOverflow::saturate;
    policy.infinity = to.is_quarter ? OnInfinity::nan : OnInfinity::saturate;
  }
  if (!to.has_nan()) policy.nan = to.is_integer() ? OnNan::zero : OnNan::unspecified;
  // As CPUs do between the IEEE 754 formats, so that their instructions and our loops give the same bits.
  const auto is_binary_ieee = [](const Format& f) {
    return f.specials == Specials::ieee && f.mantissa_bits >= 10;
  };
  if (is_binary_ieee(from) && is_binary_ieee(to)) policy.nan_bits = NanBits::payload;
  if (from.name == "bfloat16" && to.name == "float32") policy.nan_bits = NanBits::raw_payload;  // a shift
  return {from, to, policy};
}

}  // namespace exactile
