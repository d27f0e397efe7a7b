#pragma once

#include "reference/exact.hpp"

namespace exactile::reference {

/// The seven magnitude bits: a prefix that gives the exponent's width, the exponent, then the mantissa.
template <class Int>
Exact<Int> decode_hifloat8_magnitude(Code bits) {
  if (bits == 0) return {};
  if (bits < 0x08) return {.significand = 1, .exponent = static_cast<int>(bits) - 23};
  const int exponent_bits =
      bits >= 0x40 ? 3 + (bits >= 0x60 ? 1 : 0) : static_cast<int>(std::bit_width(bits)) - 4;
  const int mantissa_bits = std::min(3, 5 - exponent_bits);
  int exponent = 0;
  if (exponent_bits > 0) {
    // The field is a sign, then a magnitude whose leading one is hidden.
    const Code field = bits >> mantissa_bits & low_bits(exponent_bits);
    const Code top = Code{1} << (exponent_bits - 1);
    exponent = static_cast<int>(field | top) * ((field & top) != 0 ? -1 : 1);
  }
  return {.significand = Code{1} << mantissa_bits | (bits & low_bits(mantissa_bits)),
          .exponent = exponent - mantissa_bits};
}

template <class Int>
Exact<Int> decode(const Format& format, Code code) {
  const bool negative = (code & format.sign_bit()) != 0;
  if (format.is_integer())
    return {.negative = negative, .significand = (negative ? 0 - code : code) & format.mask()};

  const Code magnitude = code & format.magnitude_mask();
  // A format's only NaN has no sign.
  if (format.is_nan(code)) return {Kind::nan, negative && format.has_negative_zero()};
  if (format.has_infinity() && magnitude == format.infinity_code()) return {Kind::infinite, negative};
  if (format.family == Family::hifloat8) {
    Exact<Int> x = decode_hifloat8_magnitude<Int>(magnitude);
    x.negative = negative;
    return x;
  }
  const auto field = static_cast<int>(magnitude >> format.mantissa_bits);
  const Code mantissa = magnitude & low_bits(format.mantissa_bits);
  const bool subnormal = field == 0 && format.has_zero;
  return {.negative = negative,
          .significand = subnormal ? mantissa : Code{1} << format.mantissa_bits | mantissa,
          .exponent = (subnormal ? 1 : field) - format.bias + format.scale - format.mantissa_bits};
}

}  // namespace exactile::reference
