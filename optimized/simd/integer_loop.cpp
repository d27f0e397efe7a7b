#include <algorithm>
#include <cmath>

#include "optimized/simd/cast_loop.hpp"
#include "optimized/simd/float_mode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/integer_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/lanes-inl.hpp"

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

/// Calls `vector(address)` for each vector of `In` elements, and stores what it gives as `Out`.
template <class In, class Out, class Vector>
void map_elements(const Elements& elements, Vector vector) {
  using V = decltype(vector(elements.in));
  const auto [in, out, count, random] = elements;
  constexpr bool kByFours = 4 * V::kCount <= kCastBlock;
  for (std::size_t i = 0; i < count; i += kByFours ? 4 * V::kCount : V::kCount) {
    const auto at = [&, first = in + i * sizeof(In)](std::size_t k) {
      return vector(first + k * V::kCount * sizeof(In));
    };
    kByFours ? store_four<Out>(at, out + i * sizeof(Out)) : store<Out>(at(0), out + i * sizeof(Out));
  }
}

/// Flipping the sign bit puts the codes in the order of their values, from zero up.
template <class In, class Out>
EXACTILE_LOOP void resize_integers(const CastLoop& loop, const Elements& elements) {
  using Lane = std::conditional_t<sizeof(In) >= sizeof(Out), In, Out>;
  using V = Lanes<Lane>;
  const Recipe::Source& from = loop.recipe.from;
  const Recipe::Target& to = loop.recipe.to;
  const Code lowest = to.wraps ? 0 : from.sign - std::min(from.sign, to.largest_rank[1]);
  const Code highest = to.wraps ? from.mask : from.sign + std::min(from.magnitude_mask, to.largest_rank[0]);
  const auto run = [&, sign = V(from.sign), in_mask = V(from.mask), out_mask = V(to.mask)](auto clamp) {
    map_elements<In, Out>(elements, [=](const std::byte* address) {
      return (clamp((load<Lane, In>(address) & in_mask) ^ sign) - sign) & out_mask;
    });
  };
  if (lowest == 0 && highest == from.mask) return run([](V ordered) { return ordered; });
  run([low = V(lowest), high = V(highest)](V ordered) {
    // Before AVX-512, 64-bit lanes have no minimum, and one test is cheaper than two emulated ones.
    const auto clamped = [&] { return V(hn::Min(hn::Max(ordered.raw, low.raw), high.raw)); };
    if constexpr (sizeof(Lane) == 8 && !kAvx512)
      return if_any(above(ordered - low, high - low), ordered, clamped);
    return clamped();
  });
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
  if constexpr (sizeof(In) < sizeof(Float)) {
    map_elements<In, Lane>(
        elements, [value = from_whole<Float>(0, from.sign), mask = V(from.mask)](const std::byte* address) {
          return V::from_bits(value(load<Lane, In>(address) & mask));
        });
  } else {
    constexpr int kHalf = V::kBits / 2;
    const auto run = [&, upper = from_whole<Float>(kHalf, from.sign >> kHalf),
                      lower = from_whole<Float>(0, 0)](auto add) {
      map_elements<In, Lane>(elements, [=](const std::byte* address) {
        const V code = load<Lane, In>(address);
        return V::from_bits(add(upper(code >> kHalf), lower(code & low_bits(kHalf))));
      });
    };
    if (loop.recipe.rounding == Rounding::odd) return run([](auto a, auto b) { return add_to_odd(a, b); });
    run([](auto a, auto b) { return hn::Add(a, b); });
  }
}

/// To a whole number, in a mode other than nearest-even.
template <class Float, class Vector>
Vector rounded(Vector x, Rounding rounding) {
  if (HWY_LIKELY(rounding == Rounding::toward_zero)) return hn::Trunc(x);
  if (rounding == Rounding::up) return hn::Ceil(x);
  if (rounding == Rounding::down) return hn::Floor(x);
  // With the float just under a half, only a tie or above carries.
  const auto under_a_half = constant<Float>(0.5 - std::numeric_limits<Float>::epsilon() / 4);
  return hn::Trunc(hn::Add(x, hn::CopySign(under_a_half, x)));
}

/// Saturates, and gives 0 for NaN.
template <class Float, class Out>
EXACTILE_LOOP void floats_to_integers(const CastLoop& loop, const Elements& elements) {
  using V = BitsOf<Float>;
  using Lane = V::Lane;
  const DefaultFloatMode mode;
  const auto highest = constant<Float>(static_cast<double>(loop.recipe.to.largest_rank[0]));
  const auto lowest = constant<Float>(-static_cast<double>(loop.recipe.to.largest_rank[1]));
  const V mask = loop.recipe.to.mask;
  const bool is_signed = loop.recipe.to.sign != 0;
  const Rounding rounding = loop.recipe.rounding;
  // A sum with this has no bits below 1, so it rounds to nearest even and leaves the integer in the low bits.
  const double small = std::ldexp(1.0, kMantissaBits<Float> - 1);
  const auto shifter = constant<Float>(3 * small);
  map_elements<Lane, Out>(elements, [=](const std::byte* address) {
    auto x = load<Lane, Lane>(address).template as<Float>();
    x = hn::Max(hn::IfThenElseZero(hn::Eq(x, x), x), lowest);
    if (rounding != Rounding::nearest_even) x = rounded<Float>(x, rounding);
    if constexpr (sizeof(Out) < sizeof(Float)) {
      return V::from_bits(hn::Add(hn::Min(x, highest), shifter)) & mask;
    } else {
      const auto in_full = [&] {
        const auto as_signed = [](auto y) {
          return V::from_bits(hn::ConvertTo(hn::ScalableTag<hwy::MakeSigned<Float>>{}, y));
        };
        const auto whole = rounding == Rounding::nearest_even ? hn::Round(x) : x;
        if (is_signed) return as_signed(whole);
        const auto top = constant<Float>(std::ldexp(1.0, V::kBits - 1));
        const auto excess = hn::IfThenElseZero(hn::Ge(whole, top), top);
        return as_signed(hn::Sub(whole, excess)) |
               (V::from_bits(hn::VecFromMask(hn::ScalableTag<Float>{}, hn::Ge(whole, top)))
                << (V::kBits - 1));
      };
      // Before AVX-512 there is no instruction for 64-bit lanes.
      if constexpr (sizeof(Float) == 4 || kAvx512) return in_full();
      return if_any(less(V::from_bits(constant<Float>(small - 1)), V::from_bits(hn::Abs(x))),
                    V::from_bits(hn::Add(x, shifter)) - V::from_bits(shifter), in_full);
    }
  });
}

/// Calls `choose` with the float and the integer's storage, if the first is the CPU's and no narrower.
template <class Choose>
CastLoop::Function with_types(const Format& floating, const Format& integer, Choose choose) {
  if (floating.scale != 0) return nullptr;
  return with_storage_type(integer.bytes(), [&]<class Stored>(Stored stored) -> CastLoop::Function {
    if constexpr (sizeof(Stored) <= sizeof(float)) {
      if (floating.name == "float32") return choose(float{}, stored);
    }
    return floating.name == "float64" ? choose(double{}, stored) : nullptr;
  });
}

CastLoop::Function choose_function(const Cast& cast) {
  const auto& [from, to, policy] = cast;
  if (from.is_integer() && to.is_integer()) {
    return with_storage_type(from.bytes(), [&]<class In>(In) {
      return with_storage_type(cast.to.bytes(), []<class Out>(Out) { return &resize_integers<In, Out>; });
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
  return with_types(from, to,
                    []<class Float, class Out>(Float, Out) { return &floats_to_integers<Float, Out>; });
}

CastLoop choose_integer_loop(const Cast& cast) {
  return {choose_function(cast), "instruction", make_recipe(cast, 64)};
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
