#include <algorithm>
#include <cmath>

#include "optimized/simd/cast_loop.hpp"
#include "optimized/simd/float_mode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/integer_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

template <class Float>
using BitsOf = Lanes<hwy::MakeUnsigned<Float>>;

template <class Float>
constexpr int kMantissaBits = std::numeric_limits<Float>::digits - 1;

template <class Float>
auto constant(double value) {
  return hn::Set(hn::ScalableTag<Float>{}, static_cast<Float>(value));
}

/// Saturates or wraps. `Value` is the source's own type, or if `kIsPartial` the byte with its sign.
template <class Value, class Out, bool kIsPartial>
EXACTILE_LOOP void resize_integers(const CastLoop& loop, const Elements& elements) {
  using In = hwy::MakeUnsigned<Value>;
  using Lane = std::conditional_t<sizeof(In) >= sizeof(Out), In, Out>;
  using V = Lanes<Lane>;
  using Number = std::conditional_t<std::is_signed_v<Value>, hwy::MakeSigned<Lane>, Lane>;
  const Recipe::Source& from = loop.recipe.from;
  const Recipe::Target& to = loop.recipe.to;
  const V lowest = -(to.wraps ? from.sign : std::min(from.sign, to.largest_rank[1]));
  const V highest = to.wraps ? from.magnitude_mask : std::min(from.magnitude_mask, to.largest_rank[0]);
  const auto resized = [=, in = elements.in, mask = V(from.mask), sign = V(from.sign)](std::size_t i) {
    V value = load<Lane, In>(in + i * sizeof(In));
    if constexpr (kIsPartial) value = value & mask;
    if constexpr (std::is_signed_v<Value> && (kIsPartial || sizeof(In) < sizeof(Lane)))
      value = (value ^ sign) - sign;
    auto number = value.template as<Number>();
    if constexpr (std::is_signed_v<Value>) number = hn::Max(number, lowest.template as<Number>());
    if constexpr (sizeof(In) == sizeof(Lane)) number = hn::Min(number, highest.template as<Number>());
    return V::from_bits(number);
  };
  store_each<In, Out, 4>(elements, resized, to.mask);
}

/// (`bits` - `bias`) · 2^`exponent`, for bits that fit the mantissa: they are written into that of a power of
/// two.
template <class Float>
auto from_whole(int exponent, Code bias) {
  using V = BitsOf<Float>;
  const double power = std::ldexp(1.0, kMantissaBits<Float> + exponent);
  const V pattern = V::from_bits(constant<Float>(power)) ^ bias;
  const auto offset = constant<Float>(power + std::ldexp(static_cast<double>(bias), exponent));
  return [=](V bits) { return hn::Sub((bits ^ pattern).template as<Float>(), offset); };
}

/// An integer as wide as the float is the sum of its two halves, which are exact.
template <class In, class Float>
EXACTILE_LOOP void integers_to_floats(const CastLoop& loop, const Elements& elements) {
  using V = BitsOf<Float>;
  using Lane = V::Lane;
  const DefaultFloatMode mode;
  const Recipe::Source& from = loop.recipe.from;
  const auto code_at = [in = elements.in](std::size_t i) { return load<Lane, In>(in + i * sizeof(In)); };
  if constexpr (sizeof(In) < sizeof(Float)) {
    store_each<In, Lane>(elements,
                         [=, value = from_whole<Float>(0, from.sign), mask = V(from.mask)](std::size_t i) {
                           return V::from_bits(value(sizeof(In) == 1 ? code_at(i) & mask : code_at(i)));
                         });
  } else {
    constexpr int kHalf = V::kBits / 2;
    const Code small_bias = from.sign >> (V::kBits - kMantissaBits<Float>);
    const auto small = from_whole<Float>(0, small_bias);
    const auto upper = from_whole<Float>(kHalf, from.sign >> kHalf);
    const auto lower = from_whole<Float>(0, 0);
    const auto sum = [=](V code, auto add) {
      return V::from_bits(add(upper(code >> kHalf), lower(code & low_bits(kHalf))));
    };
    if constexpr (sizeof(Float) == 4) {
      if (from.sign != 0 && loop.recipe.rounding != Rounding::odd)
        return store_each<In, Lane>(elements, [=](std::size_t i) {
          return V::from_bits(hn::ConvertTo(hn::ScalableTag<float>{}, code_at(i).as_signed()));
        });
    }
    if (loop.recipe.rounding != Rounding::odd)
      return store_each<In, Lane>(elements, [=](std::size_t i) {
        return sum(code_at(i), [](auto a, auto b) { return hn::Add(a, b); });
      });
    // Rounding to odd is dear, and most integers need no rounding.
    store_each<In, Lane>(elements, [=](std::size_t i) {
      const V code = code_at(i);
      const V fits = low_bits(kMantissaBits<Float>);
      return if_any(above(code + small_bias, fits), V::from_bits(small(code & fits)),
                    [&] { return sum(code, [](auto a, auto b) { return add_to_odd(a, b); }); });
    });
  }
}

/// Truncates to an integer as wide as the float, and saturates. `x` is not NaN.
template <class Float, class Vector>
BitsOf<Float> saturated(Vector x, bool is_signed) {
  using V = BitsOf<Float>;
  const auto as_signed = [](Vector y) {
    return V::from_bits(hn::ConvertTo(hn::ScalableTag<hwy::MakeSigned<Float>>{}, y));
  };
  if (is_signed) return as_signed(x);
  constexpr Code kTop = Code{1} << (V::kBits - 1);
  const auto is_high = hn::Ge(x, constant<Float>(kTop));
  const V rest =
      as_signed(hn::Sub(hn::Max(x, constant<Float>(0)), hn::IfThenElseZero(is_high, constant<Float>(kTop))));
  return rest | (V::from_bits(hn::VecFromMask(hn::ScalableTag<Float>{}, is_high)) & kTop);
}

/// To a whole number, up, down, or with ties away.
template <class Float, class Vector>
Vector rounded(Vector x, Rounding rounding) {
  if (rounding == Rounding::up) return hn::Ceil(x);
  if (rounding == Rounding::down) return hn::Floor(x);
  // With the float just under a half, only a tie or above carries.
  const auto under_a_half = constant<Float>(0.5 - std::numeric_limits<Float>::epsilon() / 4);
  return hn::Trunc(hn::Add(x, hn::CopySign(under_a_half, x)));
}

/// Saturates, and gives 0 for NaN. Any `kRounding` but nearest-even and toward-zero stands for the recipe's.
template <class Float, class Out, Rounding kRounding>
EXACTILE_LOOP void floats_to_integers(const CastLoop& loop, const Elements& elements) {
  using V = BitsOf<Float>;
  using Lane = V::Lane;
  using enum Rounding;
  const DefaultFloatMode mode;
  const Recipe::Target& to = loop.recipe.to;
  const auto highest = constant<Float>(static_cast<double>(to.largest_rank[0]));
  const auto lowest = constant<Float>(-static_cast<double>(to.largest_rank[1]));
  const auto shifter = constant<Float>(kShifter<Float>);
  const auto converted = [=, in = elements.in, is_signed = to.sign != 0,
                          rounding = loop.recipe.rounding](std::size_t i) {
    auto x = load<Lane, Lane>(in + i * sizeof(Float)).template as<Float>();
    x = hn::IfThenElseZero(hn::Eq(x, x), x);
    if (kRounding != nearest_even && kRounding != toward_zero) x = rounded<Float>(x, rounding);
    const auto shifted = [&](auto y) {
      return V::from_bits(hn::Add(kRounding == toward_zero ? hn::Trunc(y) : y, shifter));
    };
    const auto in_full = [&] {
      return saturated<Float>(kRounding == nearest_even ? hn::Round(x) : x, is_signed);
    };
    if constexpr (sizeof(Out) < sizeof(Float)) return shifted(hn::Min(hn::Max(x, lowest), highest));
    if constexpr (sizeof(Float) == 4 || kAvx512) return in_full();
    // Before AVX-512 there is no instruction for 64-bit lanes.
    const auto is_large = less(V::from_bits(constant<Float>(kShifter<Float> / 4)), V::from_bits(hn::Abs(x)));
    return if_any(is_large, shifted(hn::Max(x, lowest)) - V::from_bits(shifter), in_full);
  };
  store_each<Float, Out>(elements, converted, to.mask);
}

/// Calls `choose` with the float and the integer's storage, if the first is the CPU's and no narrower.
template <class Choose>
CastLoop::Function with_types(const Format& floating, const Format& integer, Choose choose) {
  return with_storage_type(integer.bytes(), [&]<class Stored>(Stored stored) -> CastLoop::Function {
    if constexpr (sizeof(Stored) <= sizeof(float)) {
      if (is(floating, "float32")) return choose(float{}, stored);
    }
    return is(floating, "float64") ? choose(double{}, stored) : nullptr;
  });
}

CastLoop::Function choose_function(const Cast& cast) {
  const auto& [from, to, policy] = cast;
  if (from.is_integer() && to.is_integer()) {
    return with_storage_type(from.bytes(), [&]<class In>(In) {
      return with_storage_type(cast.to.bytes(), [&]<class Out>(Out) {
        using Signed = hwy::MakeSigned<In>;
        constexpr bool kMayBePartial = sizeof(In) == 1;
        if (cast.from.bits < 8)
          return cast.from.is_signed ? &resize_integers<Signed, Out, kMayBePartial>
                                     : &resize_integers<In, Out, kMayBePartial>;
        return cast.from.is_signed ? &resize_integers<Signed, Out, false> : &resize_integers<In, Out, false>;
      });
    });
  }
  if (from.is_integer() &&
      (from.bits < to.bits || policy.rounding == Rounding::nearest_even || policy.rounding == Rounding::odd))
    return with_types(to, from,
                      []<class Float, class In>(Float, In) { return &integers_to_floats<In, Float>; });

  Policy usual = default_cast(from, to).policy;
  usual.rounding = policy.rounding;
  if (!to.is_integer() || policy.rounding > Rounding::down || !policy.gives_the_bits_of(usual))
    return nullptr;
  return with_types(from, to, [rounding = policy.rounding]<class Float, class Out>(Float, Out) {
    if (rounding == Rounding::nearest_even) return &floats_to_integers<Float, Out, Rounding::nearest_even>;
    if (rounding == Rounding::toward_zero) return &floats_to_integers<Float, Out, Rounding::toward_zero>;
    return &floats_to_integers<Float, Out, Rounding::up>;
  });
}

CastLoop choose_integer_loop(const Cast& cast) {
  const CastLoop::Function run = choose_function(cast);
  return run == nullptr ? CastLoop{} : CastLoop{run, "instruction", make_recipe(cast, 64)};
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(choose_integer_loop);

CastLoop integer_loop(const Cast& cast, const SimdTarget& target) {
  return EXACTILE_DISPATCH(choose_integer_loop, target)(cast);
}

}  // namespace exactile
#endif
