#include "core/format.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/names.hpp"
#include "core/numbers.hpp"
#include "core/own_format.hpp"

namespace exactile {
namespace {

Format floating(std::string name, int exponent_bits, int mantissa_bits, int bias, Specials specials) {
  return {std::move(name), Family::floating, 1 + exponent_bits + mantissa_bits, mantissa_bits, bias,
          specials};
}

Format quarter(Format layout) {
  layout.is_quarter = true;
  return layout;
}

std::vector<Format> make_formats() {
  using enum Specials;
  std::vector<Format> formats = {
      floating("float64", 11, 52, 1023, ieee),
      floating("float32", 8, 23, 127, ieee),
      floating("float16", 5, 10, 15, ieee),
      floating("bfloat16", 8, 7, 127, ieee),
      quarter(floating("quarter_f143", 4, 3, 8, nan_at_minus0)),
      quarter(floating("quarter_f152", 5, 2, 16, nan_at_minus0)),
      floating("float8_e4m3fn", 4, 3, 7, nan_at_top),
      floating("float8_e5m2", 5, 2, 15, ieee),
      floating("float8_e4m3fnuz", 4, 3, 8, nan_at_minus0),
      floating("float8_e5m2fnuz", 5, 2, 16, nan_at_minus0),
      floating("float8_e4m3b11fnuz", 4, 3, 11, nan_at_minus0),
      floating("float8_e4m3", 4, 3, 7, ieee),
      floating("float8_e3m4", 3, 4, 3, ieee),
      {.name = "float8_e8m0fnu",
       .bits = 8,
       .bias = 127,
       .specials = nan_at_top,
       .is_signed = false,
       .has_zero = false},
      {.name = "hifloat8", .family = Family::hifloat8, .bits = 8, .specials = nan_at_minus0},
      floating("float6_e2m3fn", 2, 3, 1, none),
      floating("float6_e3m2fn", 3, 2, 3, none),
      floating("float4_e2m1fn", 2, 1, 1, none),
  };
  for (const int bits : {2, 4, 8, 16, 32, 64}) {
    for (const bool is_signed : {true, false}) {
      formats.push_back({.name = fmt::format("{}int{}", is_signed ? "" : "u", bits),
                         .family = Family::integer,
                         .bits = bits,
                         .is_signed = is_signed});
    }
  }
  return formats;
}

bool is_alias(const Format& format, std::string_view name) {
  if (const auto underscore = format.name.find('_'); underscore != std::string::npos) {
    return same_name(name, format.name.substr(underscore + 1));
  }
  if (format.name == "bfloat16") return same_name(name, "bf16");
  return format.name.starts_with("float") && same_name(name, fmt::format("f{}", format.bits));
}

/// The largest magnitude over 2^max_exponent, with the binary point after the top bit.
Code largest_significand(const Format& format) {
  if (format.is_integer() && !format.is_signed) return format.mask() << (64 - format.bits);
  const Code mantissa = format.largest_code() & low_bits(format.mantissa_bits);
  return Code{1} << 63 | mantissa << (63 - format.mantissa_bits);
}

}  // namespace

int Format::max_exponent() const {
  if (is_integer()) return bits - 1;
  return family == Family::hifloat8 ? 15 : static_cast<int>(largest_code() >> mantissa_bits) - bias + scale;
}

int Format::spacing(int exponent) const {
  if (is_integer()) return 0;
  if (family == Family::floating) return std::max(exponent, min_exponent()) - mantissa_bits;
  return std::max(exponent, kHiFloat8MinExponent) - hifloat8_mantissa_bits(exponent);
}

Format Format::scaled(int new_scale) const {
  Format result = *this;
  result.scale = new_scale;
  return result;
}

std::string Format::label() const { return scale == 0 ? name : fmt::format("{}@{}", name, scale); }

std::string Format::hex(Code code) const { return fmt::format("0x{:0{}x}", code, 2 * bytes()); }

const std::vector<Format>& all_formats() {
  static const std::vector<Format> formats = make_formats();
  return formats;
}

Format find_format(std::string_view name) {
  if (is_definition_file(name)) return read_format_file(name);
  if (name.find(':') != std::string_view::npos) return parse_own_format(name);
  if (const auto at = name.rfind('@'); at != std::string_view::npos) {
    const std::optional<int> scale = parse_number<int>(name.substr(at + 1));
    if (!scale) throw InputError("the scale in '{}' is not a whole number", name);
    return with_quarter_scale(find_named(all_formats(), name.substr(0, at), "format"), *scale);
  }
  for (const Format& format : all_formats()) {
    if (format.name == name) return format;
  }
  for (const Format& format : all_formats()) {
    if (is_alias(format, name)) return format;
  }
  return find_named(all_formats(), name, "format");
}

bool holds_exactly(const Format& from, const Format& to) {
  if ((from.is_signed && !to.is_signed) || (from.has_zero && !to.has_zero)) return false;
  if (from.is_integer() && to.is_integer()) return from.largest_code() <= to.largest_code();
  const int top = from.max_exponent();
  if (top > to.max_exponent()) return false;
  if (top == to.max_exponent() &&
      ((to.is_integer() && to.is_signed) || largest_significand(from) > largest_significand(to))) {
    return false;
  }
  for (int exponent = finest_spacing(from); exponent <= top; ++exponent) {
    // A signed integer's top binade holds only its most negative value, a power of two.
    const bool lone_power = exponent == top && from.is_integer() && from.is_signed;
    if (to.spacing(exponent) > (lone_power ? exponent : from.spacing(exponent))) return false;
  }
  return true;
}

Format with_quarter_scale(const Format& format, int scale) {
  require(format.is_quarter, "{} takes no scale; only quarter_f143 and quarter_f152 do", format.name);
  require(scale >= kMinQuarterScale && scale <= kMaxQuarterScale, "quarter scale {} is outside {}..{}", scale,
          kMinQuarterScale, kMaxQuarterScale);
  return format.scaled(scale);
}

Format unpack_quarter_metadata(std::uint8_t metadata) {
  const int scale = (metadata & 0x1F) - (metadata & 0x20);
  return find_format((metadata & 0x80) != 0 ? "quarter_f143" : "quarter_f152").scaled(scale);
}

}  // namespace exactile
