#include "optimized/simd/cast_loop.hpp"
#include "optimized/simd/float_mode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/table_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

/// The entries for `codes` in `kRows` rows of sixteen from `row` on: a shuffle a row, then a tree of
/// selections.
template <int kRows>
Bytes8 look_up(const std::array<std::uint8_t, 16>* row, Bytes8 codes) {
  if constexpr (kRows == 1) {
    return lookup_bytes(*row, codes & 15);
  } else {
    return select((codes & (8 * kRows)) == 0, look_up<kRows / 2>(row, codes),
                  look_up<kRows / 2>(row + kRows / 2, codes));
  }
}

/// Eight rows serve a table whose second half is its first with the sign bit set, except at 0x80.
template <int kRows>
Bytes8 look_up_byte(const CastLoop::ByteTable& table, Bytes8 codes, std::uint8_t sign) {
  const Bytes8 entries = look_up<kRows>(table.data(), codes);
  return kRows == 8 ? select(codes == 0x80, Bytes8(table[8][0]), entries | (codes & sign)) : entries;
}

template <int kRows, class Out>
EXACTILE_LOOP void look_up_all(const CastLoop& loop, const Elements& elements) {
  const Bytes8 mask = loop.recipe.from.mask;
  const CastLoop::ByteTable high_bytes = loop.high_bytes;
  const CastLoop::ByteTable low_bytes = loop.low_bytes;
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += Bytes8::kCount) {
    const Bytes8 codes = load<std::uint8_t, std::uint8_t>(in + i) & mask;
    const Bytes8 high = look_up_byte<kRows>(high_bytes, codes, 0x80);
    if constexpr (sizeof(Out) == 1) {
      store<Out>(high, out + i);
    } else {
      const Bytes8 low = look_up_byte<kRows>(low_bytes, codes, 0);
      HWY_ALIGN std::array<std::uint8_t, 2 * Bytes8::kCount> tops;
      hn::StoreInterleaved2(low.raw, high.raw, Bytes8::Tag{}, tops.data());
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Bytes8::kCount; j += Lanes<Out>::kCount) {
        store<Out>(load<Out, std::uint16_t>(&tops[2 * j]) << (Lanes<Out>::kBits - 16),
                   out + (i + j) * sizeof(Out));
      }
    }
  }
}

/// Moves each code's fields into a float16, which the CPU widens, and then corrects the bias. The result is
/// a float32 or its top half; or, if `kIsHalf`, a float16 again.
template <class Out, bool kIsHalf = false>
EXACTILE_LOOP void widen_as_halves(const CastLoop& loop, const Elements& elements) {
  const hn::ScalableTag<float> floats;
  const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
  const hn::Half<Words::Tag> part;
  const Recipe::Source from = loop.recipe.from;
  const DefaultFloatMode mode;
  const MinifloatFields fields(from);
  const auto factor = splat(fields.rebias);
  // With these bits flipped and then kept, the NaNs of any kind are the greatest codes.
  const bool is_lone = from.lone_nan != 0;
  const Words flipped = is_lone ? from.magnitude_mask : 0;
  const Words tested = is_lone ? from.mask : from.magnitude_mask;
  const Words nan_above = is_lone ? from.mask - 1 : std::min(from.nan_above_magnitude, from.mask);
  const Words nan_sign = is_lone ? 0 : 0x8000;
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += Words::kCount) {
    const Words code = load<std::uint16_t, std::uint8_t>(in + i);
    const Words plain = fields.as_halves(code.raw);
    const auto is_nan = less(nan_above, (code ^ flipped) & tested);
    const Words half =
        if_any(is_nan, plain, [&] { return select(is_nan, (plain & nan_sign) | 0x7E00, plain); });
    const auto widened = [&](auto some) {
      return hn::Mul(hn::PromoteTo(floats, hn::BitCast(halves, some)), factor);
    };
    const auto lower = widened(hn::LowerHalf(part, half.raw));
    const auto upper = widened(hn::UpperHalf(part, half.raw));
    std::byte* to = out + i * sizeof(Out);
    if constexpr (sizeof(Out) == 4) {
      hn::StoreU(lower, floats, reinterpret_cast<float*>(to));
      hn::StoreU(upper, floats, reinterpret_cast<float*>(to) + Words::kCount / 2);
    } else if constexpr (!kIsHalf) {
      store<Out>(Words(hn::ConcatOdd(Words::Tag{}, Words::from_bits(upper).raw, Words::from_bits(lower).raw)),
                 to);
    } else if (fields.rebias == 1) {
      store<Out>(half, to);
    } else {
      hn::StoreU(hn::DemoteTo(halves, lower), halves, reinterpret_cast<hwy::float16_t*>(to));
      hn::StoreU(hn::DemoteTo(halves, upper), halves,
                 reinterpret_cast<hwy::float16_t*>(to) + Words::kCount / 2);
    }
  }
}

/// E8M0's code is float32's exponent field, but at both ends.
EXACTILE_LOOP void widen_exponents(const CastLoop& /*loop*/, const Elements& elements) {
  using V = Lanes<std::uint32_t>;
  store_each<std::uint8_t, std::uint32_t>(elements, [in = elements.in](std::size_t i) {
    const V code = load<std::uint32_t, std::uint8_t>(in + i);
    return select(code == 0xFF, V(0x7FC00000), most(code << 23, V(1 << 22)));
  });
}

/// A loop that may well give a float's results by arithmetic, which is faster than a table of two bytes.
CastLoop::Function likely_widening(const Cast& cast) {
  const auto& [from, to, policy] = cast;
  if (!from.has_zero) return to.bytes() == 4 ? widen_exponents : nullptr;
  if (!kAvx2OrLater || from.family != Family::floating || from.bits <= 4 || !from.is_signed ||
      from.bits - from.mantissa_bits > 6)
    return nullptr;
  if (to.bytes() == 2)
    return to.name == "float16" ? widen_as_halves<std::uint16_t, true> : widen_as_halves<std::uint16_t>;
  return to.bytes() == 4 ? widen_as_halves<std::uint32_t> : nullptr;
}

CastLoop choose_table_loop(const Cast& cast, const SimdTarget& target) {
  if (cast.from.bytes() != 1 || cast.policy.rounding == Rounding::stochastic) return {};
  CastLoop loop = general_loop(cast, target);
  std::array<std::byte, 256> codes{};
  std::array<std::byte, 256 * sizeof(Code)> results{};
  for (std::size_t code = 0; code < codes.size(); ++code) codes[code] = static_cast<std::byte>(code);
  loop.run(loop, {codes.data(), results.data(), codes.size()});

  // That way serves only some formats and policies, so it is tried on every code.
  const int bytes = cast.to.bytes();
  if (const CastLoop::Function widen = likely_widening(cast)) {
    std::array<std::byte, 256 * sizeof(float)> widened{};
    widen(loop, {codes.data(), widened.data(), codes.size()});
    if (std::memcmp(widened.data(), results.data(), codes.size() * bytes) == 0)
      return {widen, "widen", loop.recipe};
  }
  // The way through float32 is faster than sixteen rows of two bytes.
  if (cast.from.is_integer() && cast.from.bits == 8 && bytes > 1) return {};

  const auto top_aligned = [&](std::size_t code) {
    return load_code(results.data(), code, bytes) << (64 - 8 * bytes);
  };
  bool mirrored = true;
  for (std::size_t code = 0; code < codes.size(); ++code) {
    const Code result = top_aligned(code);
    if (result << 16 != 0) return {};
    loop.high_bytes[code / 16][code % 16] = result >> 56;
    loop.low_bytes[code / 16][code % 16] = result >> 48;
    if (code > 0x80 && code <= cast.from.mask())
      mirrored = mirrored && result == (top_aligned(code - 0x80) | Code{1} << 63);
  }
  loop.path = "table";
  loop.run = with_storage_type(bytes, [&]<class Out>(Out) {
    if (cast.from.bits <= 4) return &look_up_all<1, Out>;
    return mirrored ? &look_up_all<8, Out> : &look_up_all<16, Out>;
  });
  return loop;
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(choose_table_loop);

CastLoop table_loop(const Cast& cast, const SimdTarget& target) {
  return EXACTILE_DISPATCH(choose_table_loop, target)(cast, target);
}

}  // namespace exactile
#endif
