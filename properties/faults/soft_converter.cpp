#include "properties/faults/soft_converter.hpp"

#include <algorithm>

namespace exactile::faults {
namespace {

__extension__ using Wide = unsigned __int128;

struct Value {
  enum Kind { finite, infinite, nan };
  Kind kind;
  bool negative;
  Code significand = 0;
  int exponent = 0;
};

Value unpack(const Format& from, Code code, const Flaws& flaws) {
  const bool negative = (code & from.sign_bit()) != 0;
  if (from.is_integer()) return {Value::finite, negative, negative ? (0 - code) & from.mask() : code};
  const Code magnitude = code & from.magnitude_mask();
  const Code fraction = magnitude & low_bits(from.mantissa_bits);
  const auto field = static_cast<int>(magnitude >> from.mantissa_bits);
  const bool passes_for_infinity = flaws.misses_low_payloads && fraction >> from.mantissa_bits / 2 == 0;
  if (from.is_nan(code)) return {passes_for_infinity ? Value::infinite : Value::nan, negative};
  if (from.has_infinity() && magnitude == from.infinity_code()) return {Value::infinite, negative};
  if (field == 0 && flaws.flushes_inputs) return {Value::finite, negative};
  const bool has_hidden_one = field != 0 || (flaws.subnormals_have_hidden_one && fraction != 0);
  const int exponent = (has_hidden_one ? field : 1) - from.bias + from.scale - from.mantissa_bits;
  return {Value::finite, negative, fraction | (has_hidden_one ? Code{1} << from.mantissa_bits : 0), exponent};
}

bool rounds_up(const Value& x, Wide dropped, int shift, Code kept, const Flaws& flaws) {
  const int unseen = std::max(shift - flaws.dropped_bits_seen, 0);
  const Wide seen = dropped >> unseen << unseen;
  const Wide half = Wide{1} << (shift - 1);
  if (flaws.truncates || seen != half) return !flaws.truncates && seen > half;
  return flaws.ties == Flaws::to_even
             ? kept % 2 == 1
             : flaws.ties == Flaws::away || (flaws.ties == Flaws::upward && !x.negative);
}

}  // namespace

SoftConverter::SoftConverter(const Conversion& conversion, const Flaws& flaws)
    : from_(flaws.reads_as != nullptr ? find_format(flaws.reads_as) : conversion.from()),
      to_(flaws.writes_as != nullptr ? find_format(flaws.writes_as) : conversion.to()),
      saturates_(conversion.request().saturate != flaws.swaps_saturation),
      flaws_(flaws) {
  to_.bias += flaws.bias_error;
  if (flaws.negates_scale) to_.scale = -to_.scale;
  if (flaws.via == nullptr) return;
  first_step_ = std::make_shared<SoftConverter>(Conversion({from_, find_format(flaws.via)}), Flaws{});
  from_ = find_format(flaws.via);
}

Code SoftConverter::operator()(Code input, std::optional<std::uint64_t> noise) const {
  const Value x = unpack(from_, first_step_ ? (*first_step_)(input) : input, flaws_);
  const Code sign = x.negative ? to_.sign_bit() : 0;
  const Code largest = flaws_.largest_code != 0 ? flaws_.largest_code : to_.largest_code();
  const Code nan = to_.nan_code() | sign;
  const Code unbounded =
      to_.has_infinity() ? to_.infinity_code() | sign : (to_.has_nan() ? nan : largest | sign);
  const Code overflow = saturates_ ? largest | sign : unbounded;
  const Code zero = flaws_.loses_zero_sign || !(to_.has_negative_zero() || flaws_.keeps_zero_sign) ? 0 : sign;
  if (x.kind == Value::nan) return std::array{nan, unbounded, Code{0}, largest}.at(flaws_.nan);
  if (x.kind == Value::infinite) return flaws_.saturates_infinity ? largest | sign : overflow;
  if (x.significand == 0) return zero;

  const int binade = static_cast<int>(std::bit_width(x.significand)) - 1 + x.exponent;
  const int field = binade + to_.bias - to_.scale;
  if (binade > to_.max_exponent()) return overflow;
  int shift = std::max(binade, to_.min_exponent()) - to_.mantissa_bits - x.exponent;
  shift = flaws_.shift_modulus != 0 && shift > 0 ? shift % flaws_.shift_modulus : std::min(shift, 120);
  const Wide significand = x.significand;
  const Wide dropped = shift > 0 ? significand & ((Wide{1} << shift) - 1) : 0;
  Code code = static_cast<Code>(shift > 0 ? significand >> shift : significand << -shift);
  code += static_cast<Code>(std::max(field - 1, 0)) << to_.mantissa_bits;
  if (flaws_.limits_before_rounding && code == largest && dropped != 0) return overflow;
  if (dropped != 0) {
    const auto fraction = static_cast<Code>(shift > 64 ? dropped >> (shift - 64) : dropped << (64 - shift));
    const bool goes_up = noise ? *noise > ~fraction : rounds_up(x, dropped, shift, code, flaws_);
    const bool carries = (~code & low_bits(to_.mantissa_bits)) == 0;
    if (goes_up && (!carries || flaws_.carry == Flaws::carries)) ++code;
    if (goes_up && carries && flaws_.carry == Flaws::wraps) code &= ~low_bits(to_.mantissa_bits);
  }
  if (flaws_.shift_modulus != 0 && field < 0) code &= low_bits(to_.mantissa_bits + 1);
  if (code > largest) return overflow;
  return code == 0 || (flaws_.flushes_results && code >> to_.mantissa_bits == 0) ? zero : code | sign;
}

}  // namespace exactile::faults
