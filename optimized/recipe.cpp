#include "optimized/recipe.hpp"

#include <algorithm>

// The special cases here are worked out afresh, not taken from the reference, so that a slip cannot cancel.

namespace exactile {
namespace {

constexpr Code kHiFloat8LargestRank = 126;
constexpr Code kHiFloat8SmallestNormal = 8;

Code smallest_normal(const Format& format) {
  if (format.is_integer() || !format.has_zero) return 0;
  return format.family == Family::hifloat8 ? kHiFloat8SmallestNormal : Code{1} << format.mantissa_bits;
}

Recipe::Source describe_source(const Format& from, const Policy& policy) {
  constexpr Code kNever = ~Code{0};
  Code nan_above = kNever;
  if (from.specials == Specials::ieee) nan_above = from.infinity_code();
  if (from.specials == Specials::nan_at_top) nan_above = from.largest_code();
  return {.family = from.family,
          .mantissa_bits = from.mantissa_bits,
          .mask = from.mask(),
          .sign = from.sign_bit(),
          .magnitude_mask = from.magnitude_mask(),
          .lowest_normal_field = from.has_zero ? 1U : 0U,
          .exponent_offset = from.scale - from.bias - from.mantissa_bits,
          .flush_below = policy.flushes_inputs() ? smallest_normal(from) : 0,
          .infinite_magnitude = from.has_infinity() ? from.infinity_code() : kNever,
          .nan_above_magnitude = nan_above,
          .lone_nan = from.specials == Specials::nan_at_minus0 ? from.sign_bit() : 0};
}

Recipe::Target describe_target(const Format& to, const Policy& policy) {
  const Code largest = to.family == Family::hifloat8 ? kHiFloat8LargestRank : to.largest_code();
  return {.family = to.family,
          .bits = to.bits,
          .mantissa_bits = to.mantissa_bits,
          .mask = to.mask(),
          .sign = to.sign_bit(),
          .min_exponent = to.min_exponent(),
          .max_exponent = to.max_exponent(),
          .has_zero = to.has_zero,
          .wraps = policy.overflow == OnOverflow::wrap,
          .largest_rank = {largest, to.is_integer() ? to.sign_bit() : largest},
          .flush_below = policy.flushes_outputs() ? smallest_normal(to) : 0,
          .drops_zero_sign = !to.has_negative_zero() || policy.signed_zero == SignedZero::positive};
}

void set_rounding(Recipe& recipe, const Policy& policy, int lane_bits) {
  const Code never = low_bits(lane_bits);
  const Code half = Code{1} << (lane_bits - 1);
  recipe.rounding = policy.rounding;
  recipe.random_bits = policy.random_bits;
  recipe.parity = policy.rounding == Rounding::nearest_even || policy.rounding == Rounding::odd ? 1 : 0;
  switch (policy.rounding) {
    case Rounding::nearest_even: recipe.threshold = {half, half}; break;
    case Rounding::toward_zero: recipe.threshold = {never, never}; break;
    case Rounding::up: recipe.threshold = {0, never}; break;
    case Rounding::down: recipe.threshold = {never, 0}; break;
    case Rounding::odd: recipe.threshold = {0, 0}; break;  // an odd rank wraps this round to `never`
    default: recipe.threshold = {half - 1, half - 1};
  }
}

void set_specials(Recipe& recipe, const Cast& cast, int lane_bits) {
  const auto& [from, to, policy] = cast;
  const auto both_signs = [&](Code magnitude) { return BySign{magnitude, magnitude | to.sign_bit()}; };
  const BySign largest = to.is_integer() ? recipe.to.largest_rank : both_signs(to.largest_code());
  const BySign nan = to.has_nan() ? both_signs(to.nan_code()) : largest;
  const BySign infinity = to.has_infinity() ? both_signs(to.infinity_code()) : nan;

  recipe.on_infinity = policy.infinity == OnInfinity::keep ? infinity : largest;
  if (policy.infinity == OnInfinity::nan) recipe.on_infinity = nan;

  recipe.on_overflow = policy.overflow == OnOverflow::nan ? nan : largest;
  for (const int sign : {0, 1}) {
    const bool stays_finite =
        policy.rounding == Rounding::odd || recipe.threshold[sign] == low_bits(lane_bits);
    if (policy.overflow == OnOverflow::ieee && !stays_finite) recipe.on_overflow[sign] = infinity[sign];
  }

  if (policy.nan == OnNan::nan) recipe.on_nan = nan;
  if (policy.nan == OnNan::largest) recipe.on_nan = {largest[0], largest[0]};
  if (policy.nan == OnNan::opposite_zero && to.has_negative_zero()) recipe.on_nan = {to.sign_bit(), 0};
  if (policy.nan == OnNan::nan && to.specials == Specials::ieee) {
    const bool raw = policy.nan_bits == NanBits::raw_payload;
    if (policy.nan_bits == NanBits::ones) recipe.on_nan = both_signs(to.magnitude_mask());
    recipe.keeps_payload = from.specials == Specials::ieee && (raw || policy.nan_bits == NanBits::payload);
    if (raw) {
      recipe.on_nan = recipe.keeps_payload ? infinity : BySign{nan[0], nan[0]};
      recipe.on_empty_payload = nan[0];
    }
  }
  if (!from.has_negative_zero()) recipe.on_nan[1] = recipe.on_nan[0];

  recipe.carries_to_infinity =
      policy.overflow == OnOverflow::ieee && policy.infinity == OnInfinity::keep && policy.nan == OnNan::nan;
  recipe.on_zero = policy.zero == OnZero::smallest ? 0 : nan[0];
  recipe.on_underflow = policy.underflow == OnUnderflow::smallest ? 0 : nan[0];
  recipe.overflows_unrounded = !to.has_zero && policy.overflow == OnOverflow::nan;
  recipe.rejects_negatives = policy.negative != OnNegative::magnitude;
}

void set_narrowing(Recipe& recipe, const Cast& cast) {
  const auto& [from, to, policy] = cast;
  const int lowest = to.min_exponent() - from.min_exponent() + 1;
  recipe.target_lowest_field = lowest;
  const Code rank_of_infinity = ((from.infinity_code() >> from.mantissa_bits) - (lowest - 1))
                                << to.mantissa_bits;
  recipe.largest_plain_rank = std::min(to.largest_code(), rank_of_infinity - 1);
  recipe.narrows_to_even =
      policy.rounding == Rounding::nearest_even && policy.subnormals == Subnormals::keep &&
      (lowest == 1 || lowest >= to.mantissa_bits + 2) && (from.bits > 16 || lowest < 256);
}

/// Float to float, dropping bits in every binade.
bool is_narrowing(const Cast& cast) {
  const auto& [from, to, policy] = cast;
  return from.specials == Specials::ieee && from.bits == 8 * from.bytes() && from.bits >= 16 &&
         to.family == Family::floating && to.has_zero && to.bytes() < from.bytes() &&
         to.mantissa_bits < from.mantissa_bits && to.min_exponent() >= from.min_exponent() &&
         to.min_exponent() <= from.max_exponent();
}

/// The cast from the top half of the source, where the last bit says whether the bottom half had any set.
/// It gives the same results as long as two more bits are dropped.
Cast folded(const Cast& cast) {
  Cast result = cast;
  result.from.bits /= 2;
  result.from.mantissa_bits -= result.from.bits;
  return result;
}

bool can_fold(const Cast& cast) {
  const Cast half = folded(cast);
  return is_narrowing(cast) && is_narrowing(half) && half.from.mantissa_bits >= cast.to.mantissa_bits + 2;
}

bool is_halving(const Cast& cast) {
  const Format half = folded(cast).from;
  const auto& [from, to, policy] = cast;
  return is_narrowing(cast) && to.specials == Specials::ieee && half.bits == to.bits &&
         half.mantissa_bits == to.mantissa_bits && half.min_exponent() == to.min_exponent() &&
         policy.nan_bits == NanBits::quiet && !policy.flushes_inputs();
}

}  // namespace

Recipe make_recipe(const Cast& cast, int lane_bits) {
  Recipe recipe{.from = describe_source(cast.from, cast.policy), .to = describe_target(cast.to, cast.policy)};
  set_rounding(recipe, cast.policy, lane_bits);
  if (!cast.to.has_zero) recipe.threshold[1] = recipe.threshold[0];  // the sign is ignored or rejected
  set_specials(recipe, cast, lane_bits);
  if (is_narrowing(cast)) set_narrowing(recipe, cast);
  return recipe;
}

CoreProgram core_program(const Cast& cast) {
  const int bits = cast.from.bits;
  const int lane_bits = bits > 32 || cast.to.bits > 32 ? 64 : 32;
  // Stochastic rounding reads the whole fraction, and its random bits need lanes of 32.
  if (cast.policy.rounding == Rounding::stochastic)
    return {bits == 32 && is_narrowing(cast) ? CorePath::narrow : CorePath::general, lane_bits,
            make_recipe(cast, lane_bits)};
  if (bits == 32 && is_halving(cast)) return {CorePath::halve, 16, make_recipe(folded(cast), 16)};
  if (can_fold(cast)) return {CorePath::fold, bits / 2, make_recipe(folded(cast), bits / 2)};
  if (is_narrowing(cast) && 2 * cast.to.bytes() == cast.from.bytes())
    return {CorePath::narrow, bits, make_recipe(cast, bits)};
  return {CorePath::general, lane_bits, make_recipe(cast, lane_bits)};
}

}  // namespace exactile
