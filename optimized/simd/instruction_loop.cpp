#include <algorithm>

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

/// To nearest even or toward zero, for int32 and for integers of up to 16 bits, whose limits are float32
/// values.
template <class Out>
EXACTILE_LOOP void round_to_integers(const CastLoop& loop, const Elements& elements) {
  using V = Lanes<std::uint32_t>;
  const hn::ScalableTag<float> floats;
  const auto highest = hn::Set(floats, static_cast<float>(loop.recipe.to.largest_rank[0]));
  const auto lowest = hn::Set(floats, -static_cast<float>(loop.recipe.to.largest_rank[1]));
  const V mask = loop.recipe.to.mask;
  const bool truncates = loop.recipe.rounding == Rounding::toward_zero;
  const DefaultFloatMode mode;
  const auto rounded = [&](const std::byte* address) {
    prefetch(address);
    auto x = load<std::uint32_t, std::uint32_t>(address).as<float>();
    x = hn::IfThenElseZero(hn::Eq(x, x), x);
    if constexpr (sizeof(Out) < 4) x = hn::Max(hn::Min(x, highest), lowest);
    if (truncates) return V::from_bits(hn::ConvertTo(hn::ScalableTag<std::int32_t>{}, x)) & mask;
    // The sum has no bits below 1, so the addition rounds to nearest even and leaves the integer in the low
    // bits.
    return sizeof(Out) < 4 ? V::from_bits(hn::Add(x, hn::Set(floats, 0x1.8p23F))) & mask
                           : V::from_bits(hn::NearestInt(x));
  };
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += 4 * V::kCount) {
    store_four<Out>([&, first = in + 4 * i](std::size_t k) { return rounded(first + 4 * k * V::kCount); },
                    out + i * sizeof(Out));
  }
}

/// Flipping the sign bit puts the codes in the order of their values, from zero up.
template <class In, class Out>
EXACTILE_LOOP void resize_integers(const CastLoop& loop, const Elements& elements) {
  using Lane = std::conditional_t<sizeof(In) >= sizeof(Out), In, Out>;
  using V = Lanes<Lane>;
  const Recipe::Source& from = loop.recipe.from;
  const Recipe::Target& to = loop.recipe.to;
  const V sign = from.sign;
  const V lowest = to.wraps ? 0 : from.sign - std::min(from.sign, to.largest_rank[1]);
  const V highest = to.wraps ? from.mask : from.sign + std::min(from.magnitude_mask, to.largest_rank[0]);
  const V in_mask = from.mask;
  const V out_mask = to.mask;
  const auto [in, out, count, random] = elements;
  const auto resized = [&, in = in](std::size_t i) {
    const V ordered = (load<Lane, In>(in + i * sizeof(In)) & in_mask) ^ sign;
    return (V(hn::Min(hn::Max(ordered.raw, lowest.raw), highest.raw)) - sign) & out_mask;
  };
  for (std::size_t i = 0; i < count; i += sizeof(Lane) == 4 ? 4 * V::kCount : V::kCount) {
    if constexpr (sizeof(Lane) == 4) {
      store_four<Out>([&](std::size_t k) { return resized(i + k * V::kCount); }, out + i * sizeof(Out));
    } else {
      store<Out>(resized(i), out + i * sizeof(Out));
    }
  }
}

/// For integers of up to 16 bits, which float32 holds exactly.
template <class In>
EXACTILE_LOOP void integers_to_floats(const CastLoop& loop, const Elements& elements) {
  using V = Lanes<std::uint32_t>;
  const V mask = loop.recipe.from.mask;
  const V sign = loop.recipe.from.sign;
  const auto [in, out, count, random] = elements;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < count; i += V::kCount) {
    const V value = ((load<std::uint32_t, In>(in + i * sizeof(In)) & mask) ^ sign) - sign;
    store<std::uint32_t>(V::from_bits(hn::ConvertTo(hn::ScalableTag<float>{}, value.as_signed())),
                         out + 4 * i);
  }
}

/// The loops that need no rounding, and so serve nearly any policy.
CastLoop::Function exact_integer_loop(const Cast& cast) {
  const auto& [from, to, policy] = cast;
  if (!from.is_integer()) return nullptr;
  if (to.name == "float32" && to.scale == 0 && from.bits <= 16)
    return from.bytes() == 1 ? integers_to_floats<std::uint8_t> : integers_to_floats<std::uint16_t>;
  if (!to.is_integer()) return nullptr;
  return with_storage_type(from.bytes(), [&]<class In>(In) {
    return with_storage_type(cast.to.bytes(), []<class Out>(Out) { return &resize_integers<In, Out>; });
  });
}

CastLoop choose_instruction_loop(const Cast& cast) {
  if (const CastLoop::Function run = exact_integer_loop(cast))
    return {run, "instruction", make_recipe(cast, 64)};

  Policy usual = default_cast(cast.from, cast.to).policy;
  usual.random_bits = cast.policy.random_bits;
  usual.nan_bits_judged = cast.policy.nan_bits_judged;
  if (cast.to.is_integer() && cast.policy.rounding == Rounding::toward_zero)
    usual.rounding = Rounding::toward_zero;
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
  if (is("float32", "int32")) run = round_to_integers<std::uint32_t>;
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
