#include "properties/judge/input_class.hpp"

#include "reference/convert.hpp"
#include "reference/decode.hpp"
#include "reference/round.hpp"

namespace exactile {
namespace {

using reference::Fixed;

InputClass class_within_range(const Format& to, int binade, const reference::Bracket<Fixed>& b) {
  using enum InputClass;
  if (b.remainder == 0) return exact;
  const Fixed half = Fixed{1} << (b.places - 1);
  if (b.remainder == half) return (b.below & 1) == 0 ? tie_to_even_below : tie_to_even_above;
  if (b.remainder < half) return half - b.remainder <= 1 ? just_below_tie : below_tie;
  if (b.below == reference::last_rank_in(to, binade)) return carry;
  return b.remainder - half <= 1 ? just_above_tie : above_tie;
}

}  // namespace

InputFacts classify(const Conversion& conversion, Code input) {
  using enum InputClass;
  const Format& from = conversion.from();
  const Format& to = conversion.to();
  const auto x = reference::decode<Fixed>(from, input);
  if (x.kind != reference::Kind::finite)
    return {x.kind == reference::Kind::nan ? nan : infinite, x.negative, 0};
  if (x.is_zero()) return {zero, x.negative, 0};
  const int binade = x.binade();
  if (binade > to.max_exponent()) return {past_largest, x.negative, binade};
  if (!to.has_zero && binade < to.min_exponent()) return {below_smallest, x.negative, binade};

  const auto b = reference::bracket(x, to);
  InputClass kind = class_within_range(to, binade, b);
  if (b.below + (b.remainder != 0 ? 1 : 0) > reference::largest_rank(to, x.negative)) {
    kind = past_largest;
  } else if (b.below == 0 && to.has_zero) {
    kind = below_smallest;
  } else if (reference::is_subnormal_rank(from, input & from.magnitude_mask())) {
    kind = subnormal_input;
  } else if (reference::is_subnormal_rank(to, static_cast<Code>(b.below))) {
    kind = subnormal_result;
  }
  return {kind, x.negative, binade, static_cast<std::uint32_t>(b.leading_bits(32))};
}

std::pair<Code, Code> neighbours(const Conversion& conversion, Code input) {
  Cast cast = default_cast(conversion.from(), conversion.to(), true);
  cast.policy.rounding = Rounding::toward_zero;
  const Code inner = reference::convert(cast, input).code;
  cast.policy.rounding = (input & cast.from.sign_bit()) != 0 ? Rounding::down : Rounding::up;
  return {inner, reference::convert(cast, input).code};
}

std::string show_code(const Format& format, Code code) {
  return format.hex(code) + "  " + (code > format.mask() ? "not a code" : reference::decimal(format, code));
}

}  // namespace exactile
