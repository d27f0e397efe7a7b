#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace exactile {

/// The bit pattern of one element, in the low bits.
using Code = std::uint64_t;

constexpr Code low_bits(int count) { return count >= 64 ? ~Code{0} : (Code{1} << count) - 1; }

enum class Family { floating, integer, hifloat8 };

/// Which codes are not finite numbers.
enum class Specials {
  none,
  ieee,           // the top exponent holds the infinities and NaNs
  nan_at_top,     // "fn": the all-ones magnitude is NaN
  nan_at_minus0,  // "fnuz": the code of -0 is NaN
};

/// A number format. Every value is multiplied by 2^scale.
struct Format {
  std::string name;
  Family family = Family::floating;
  int bits = 0;
  int mantissa_bits = 0;
  int bias = 0;
  Specials specials = Specials::none;
  bool is_signed = true;
  bool has_zero = true;     // without it there are no subnormals either (E8M0)
  bool is_quarter = false;  // Graphcore's: takes a scale, and never saturates an infinity
  int scale = 0;

  bool operator==(const Format&) const = default;

  /// Formats under 8 bits take one byte a code.
  int bytes() const { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(bits + 7) / 8)); }
  bool is_integer() const { return family == Family::integer; }
  Code mask() const { return low_bits(bits); }
  Code sign_bit() const { return is_signed ? Code{1} << (bits - 1) : 0; }
  Code magnitude_mask() const { return mask() & ~sign_bit(); }

  bool has_nan() const { return specials != Specials::none; }
  bool has_infinity() const { return specials == Specials::ieee || family == Family::hifloat8; }
  bool has_negative_zero() const { return is_signed && !is_integer() && specials != Specials::nan_at_minus0; }

  /// The codes of the positive values; the last two need `has_infinity` and `has_nan`.
  Code largest_code() const {
    if (has_infinity()) return infinity_code() - 1;
    return magnitude_mask() - (specials == Specials::nan_at_top ? 1 : 0);
  }
  Code infinity_code() const {
    return family == Family::hifloat8 ? 0x6F : magnitude_mask() & ~low_bits(mantissa_bits);
  }
  Code nan_code() const {
    if (specials == Specials::ieee) return infinity_code() | Code{1} << (mantissa_bits - 1);
    return specials == Specials::nan_at_top ? magnitude_mask() : sign_bit();
  }
  bool is_nan(Code code) const {
    if (specials == Specials::ieee) return (code & magnitude_mask()) > infinity_code();
    if (specials == Specials::nan_at_top) return (code & magnitude_mask()) == magnitude_mask();
    return specials == Specials::nan_at_minus0 && code == sign_bit();
  }

  /// floor(log2) of the smallest normal value of a floating format.
  int min_exponent() const { return (has_zero ? 1 : 0) - bias + scale; }
  /// floor(log2) of the largest magnitude.
  int max_exponent() const;
  /// log2 of the gap between neighbouring values in [2^exponent, 2^(exponent+1)).
  int spacing(int exponent) const;

  Format scaled(int new_scale) const;
  /// The name, with `@scale` when that is not zero.
  std::string label() const;
  /// `0x` and as many digits as the format has.
  std::string hex(Code code) const;
};

/// log2 of the format's smallest positive value.
inline int finest_spacing(const Format& format) { return format.spacing(-8192); }

/// HiFloat8 trades mantissa bits for range as the exponent leaves zero; below 2^-15 it has none.
constexpr int hifloat8_mantissa_bits(int exponent) {
  const int distance = exponent < 0 ? -exponent : exponent;
  if (exponent < -15) return 0;
  if (distance <= 3) return 3;
  return distance <= 7 ? 2 : 1;
}
constexpr int kHiFloat8MinExponent = -22;

const std::vector<Format>& all_formats();

/// By name or short alias (`f32`, `bf16`, `e4m3fn`); a quarter may carry its scale, as in `quarter_f143@-3`.
Format find_format(std::string_view name);

/// Whether every finite value of `from` is a value of `to`.
bool holds_exactly(const Format& from, const Format& to);

constexpr int kMinQuarterScale = -32;
constexpr int kMaxQuarterScale = 31;

/// Throws unless the format is a quarter and the scale fits its metadata.
Format with_quarter_scale(const Format& format, int scale);

/// Graphcore's metadata byte: bit 7 is set for F143, bit 6 is ignored, bits 5..0 are the signed scale.
Format unpack_quarter_metadata(std::uint8_t metadata);

}  // namespace exactile
