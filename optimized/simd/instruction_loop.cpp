#include "optimized/simd/cast_loop.hpp"
#include "optimized/simd/float_mode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/instruction_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

template <class From, class To>
EXACTILE_LOOP void cast_all(const CastLoop& /*loop*/, const Elements& elements) {
  using Wide = hn::ScalableTag<std::conditional_t<sizeof(From) >= sizeof(To), From, To>>;
  const hn::Rebind<From, Wide> from;
  const hn::Rebind<To, Wide> to;
  const DefaultFloatMode mode;
  const auto* in = reinterpret_cast<const From*>(elements.in);
  auto* out = reinterpret_cast<To*>(elements.out);
#pragma GCC unroll 4
  for (std::size_t i = 0, count = elements.count; i < count; i += hn::Lanes(from)) {
    prefetch(elements.in + i * sizeof(From));
    const auto value = hn::LoadU(from, in + i);
    if constexpr (sizeof(From) > sizeof(To)) {
      hn::StoreU(hn::DemoteTo(to, value), to, out + i);
    } else if constexpr (sizeof(From) < sizeof(To)) {
      hn::StoreU(hn::PromoteTo(to, value), to, out + i);
    } else {
      hn::StoreU(hn::ConvertTo(to, value), to, out + i);
    }
  }
}

/// For integers of up to 16 bits, whose limits are float32 values.
template <class Out>
EXACTILE_LOOP void round_to_integers(const CastLoop& loop, const Elements& elements) {
  using V = Lanes<std::uint32_t>;
  const hn::ScalableTag<float> floats;
  const auto highest = hn::Set(floats, static_cast<float>(loop.recipe.to.largest_rank[0]));
  const auto lowest = hn::Set(floats, -static_cast<float>(loop.recipe.to.largest_rank[1]));
  // The sum has no bits below 1, so the addition rounds to nearest even and leaves the integer in the low
  // bits.
  const auto magic = hn::Set(floats, 0x1.8p23F);
  const V mask = loop.recipe.to.mask;
  const DefaultFloatMode mode;
  const auto [in, out, count, random] = elements;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < count; i += V::kCount) {
    const auto x = load<std::uint32_t, std::uint32_t>(in + 4 * i).as<float>();
    const auto clamped = hn::Max(hn::Min(hn::IfThenElseZero(hn::Eq(x, x), x), highest), lowest);
    store<Out>(V::from_bits(hn::Add(clamped, magic)) & mask, out + i * sizeof(Out));
  }
}

CastLoop choose_instruction_loop(const Cast& cast) {
  Policy usual = default_cast(cast.from, cast.to).policy;
  usual.random_bits = cast.policy.random_bits;
  usual.nan_bits_judged = cast.policy.nan_bits_judged;
  if (cast.policy != usual || cast.from.scale != 0 || cast.to.scale != 0) return {};

  const auto is = [&](std::string_view from, std::string_view to) {
    return cast.from.name == from && cast.to.name == to;
  };
  CastLoop::Function run = nullptr;
  // Below AVX2, Highway 1.0.3 emulates float16 and mis-rounds it.
  if (kAvx2OrLater && is("float32", "float16")) run = cast_all<float, hwy::float16_t>;
  if (kAvx2OrLater && is("float16", "float32")) run = cast_all<hwy::float16_t, float>;
  if (is("bfloat16", "float32")) run = cast_all<hwy::bfloat16_t, float>;
  if (is("float32", "float64")) run = cast_all<float, double>;
  if (is("float64", "float32")) run = cast_all<double, float>;
  if (is("int32", "float32")) run = cast_all<std::int32_t, float>;
  if (is("int32", "float64")) run = cast_all<std::int32_t, double>;
  if (cast.from.name == "float32" && cast.to.is_integer() && cast.to.bits <= 16) {
    run = cast.to.bytes() == 1 ? round_to_integers<std::uint8_t> : round_to_integers<std::uint16_t>;
  }
  return {run, "instruction", make_recipe(cast, 32)};
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(choose_instruction_loop);

CastLoop instruction_loop(const Cast& cast, const SimdTarget& target) {
  return EXACTILE_DISPATCH(choose_instruction_loop, target)(cast);
}

}  // namespace exactile
#endif
