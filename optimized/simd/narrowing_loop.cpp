#include "optimized/simd/cast_loop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/narrowing_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
using Words = Lanes<uint16_t>;

template <class T>
struct SplitWords {
  Lanes<T> high;
  Lanes<T> low;
};

/// The halves of two vectors of 32-bit elements. No shuffle leaves its 128-bit block, so each block of the
/// result holds four elements of the first vector and then four of the second; `in_order` undoes that.
SplitWords<uint16_t> load_halves(const std::byte* in) {
  static constexpr std::array<uint8_t, 16> kLowsThenHighs = {0, 1, 4, 5, 8,  9,  12, 13,
                                                             2, 3, 6, 7, 10, 11, 14, 15};
  const hn::ScalableTag<uint8_t> bytes;
  const hn::ScalableTag<uint64_t> quads;
  const auto sorted = [&](const std::byte* address) {
    return hn::BitCast(quads, hn::TableLookupBytes(load<uint8_t, uint8_t>(address).raw,
                                                   hn::LoadDup128(bytes, kLowsThenHighs.data())));
  };
  const auto first = sorted(in);
  const auto second = sorted(in + Lanes<uint8_t>::kCount);
  return {Words::from_bits(hn::InterleaveUpper(quads, first, second)),
          Words::from_bits(hn::InterleaveLower(quads, first, second))};
}

template <class Order>
void store_permuted(Words words, Order order, std::byte* out) {
  store<uint32_t>(Lanes<uint32_t>(hn::TableLookupLanes(words.as<uint32_t>(), order)), out);
}

/// 16- and 32-bit floats to one byte, in 16-bit lanes.
template <class In>
EXACTILE_LOOP void narrow_to_bytes(const CastLoop& loop, const Elements& elements) {
  static constexpr std::array<uint8_t, 16> kEvensThenOdds = {0, 2, 4, 6, 8, 10, 12, 14,
                                                             1, 3, 5, 7, 9, 11, 13, 15};
  const Recipe recipe = loop.recipe;
  const auto order = in_order<sizeof(In)>();
  const auto codes_at = [&](const std::byte* address) {
    prefetch(address);
    if constexpr (sizeof(In) == 2) {
      return narrow(recipe, load<uint16_t, uint16_t>(address));
    } else {
      const auto [high, low] = load_halves(address);
      return narrow(recipe, fold(high, low));
    }
  };
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += 2 * Words::kCount) {
    const Words paired = codes_at(in + i * sizeof(In)) | codes_at(in + (i + Words::kCount) * sizeof(In)) << 8;
    const auto shuffle = hn::LoadDup128(hn::ScalableTag<uint8_t>{}, kEvensThenOdds.data());
    store_permuted(Words::from_bits(hn::TableLookupBytes(paired.as<uint8_t>(), shuffle)), order, out + i);
  }
}

EXACTILE_LOOP void halve_all(const CastLoop& loop, const Elements& elements) {
  const Recipe recipe = loop.recipe;
  const auto order = in_order<2>();
  const auto [in, out, count, random] = elements;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < count; i += Words::kCount) {
    prefetch(in + 4 * i);
    const auto [high, low] = load_halves(in + 4 * i);
    store_permuted(halve(recipe, high, low), order, out + 2 * i);
  }
}

template <class Out>
EXACTILE_LOOP void narrow_all_at_random(const CastLoop& loop, const Elements& elements) {
  const Recipe recipe = loop.recipe;
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += Lanes<uint32_t>::kCount) {
    store<Out>(
        narrow_at_random(recipe, load<uint32_t, uint32_t>(in + 4 * i), load<uint32_t, uint32_t>(random + i)),
        out + i * sizeof(Out));
  }
}

/// float64 to 16 bits or fewer, in 32-bit lanes.
template <class Out>
EXACTILE_LOOP void fold_and_narrow(const CastLoop& loop, const Elements& elements) {
  using V = Lanes<uint32_t>;
  const Recipe recipe = loop.recipe;
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += V::kCount) {
    const auto first = load<uint32_t, uint32_t>(in + 8 * i).raw;
    const auto second = load<uint32_t, uint32_t>(in + 8 * i + 4 * V::kCount).raw;
    const V input = fold<V>(hn::ConcatOdd(V::Tag{}, second, first), hn::ConcatEven(V::Tag{}, second, first));
    store<Out>(narrow(recipe, input), out + i * sizeof(Out));
  }
}

template <class In, class Out>
EXACTILE_LOOP void narrow_all(const CastLoop& loop, const Elements& elements) {
  const Recipe recipe = loop.recipe;
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += Lanes<In>::kCount) {
    store<Out>(narrow(recipe, load<In, In>(in + i * sizeof(In))), out + i * sizeof(Out));
  }
}

CastLoop choose_narrowing_loop(const Cast& cast) {
  const auto [path, lane_bits, recipe] = core_program(cast);
  if (path == CorePath::halve) return {halve_all, "halve", recipe};
  if (path == CorePath::fold && lane_bits == 16) return {narrow_to_bytes<uint32_t>, "fold", recipe};
  if (path == CorePath::fold)
    return {cast.to.bytes() == 1 ? fold_and_narrow<uint8_t> : fold_and_narrow<uint16_t>, "fold", recipe};
  if (path == CorePath::general) return {};
  if (recipe.rounding == Rounding::stochastic)
    return {cast.to.bytes() == 1 ? narrow_all_at_random<uint8_t> : narrow_all_at_random<uint16_t>, "narrow",
            recipe};
  if (lane_bits == 16) return {narrow_to_bytes<uint16_t>, "narrow", recipe};
  return {lane_bits == 32 ? narrow_all<uint32_t, uint16_t> : narrow_all<uint64_t, uint32_t>, "narrow",
          recipe};
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(choose_narrowing_loop);

CastLoop narrowing_loop(const Cast& cast, const SimdTarget& target) {
  return EXACTILE_DISPATCH(choose_narrowing_loop, target)(cast);
}

}  // namespace exactile
#endif
