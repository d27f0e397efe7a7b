#include <cmath>

#include "optimized/simd/cast_loop.hpp"
#include "optimized/simd/float_mode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/table_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

using Bytes8 = Lanes<std::uint8_t>;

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

/// To float32: moves each code's fields into a float16, which the CPU widens, and then corrects the bias.
EXACTILE_LOOP void widen_as_halves(const CastLoop& loop, const Elements& elements) {
  using Words = Lanes<std::uint16_t>;
  const hn::ScalableTag<float> floats;
  const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
  const Recipe::Source from = loop.recipe.from;
  const int to_sign = 16 - static_cast<int>(std::bit_width(from.mask));
  const Words lone_nan = from.lone_nan == 0 ? ~Code{0} : from.lone_nan;
  const DefaultFloatMode mode;
  const auto factor =
      hn::Set(floats, std::ldexp(1.0F, static_cast<int>(from.exponent_offset) + from.mantissa_bits + 15));
  const Words nan_above = std::min(from.nan_above_magnitude, from.mask);
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += Words::kCount) {
    const Words code = load<std::uint16_t, std::uint8_t>(in + i);
    const Words magnitude = code & from.magnitude_mask;
    const Words body =
        select(less(nan_above, magnitude), Words(0x7E00), magnitude << (10 - from.mantissa_bits));
    const Words half = select(code == lone_nan, Words(0x7E00), body | ((code << to_sign) & 0x8000));
    const hn::Half<Words::Tag> part;
    auto* values = reinterpret_cast<float*>(out) + i;
    const auto widened = [&](auto some) {
      return hn::Mul(hn::PromoteTo(floats, hn::BitCast(halves, some)), factor);
    };
    hn::StoreU(widened(hn::LowerHalf(part, half.raw)), floats, values);
    hn::StoreU(widened(hn::UpperHalf(part, half.raw)), floats, values + Words::kCount / 2);
  }
}

CastLoop choose_table_loop(const Cast& cast, const SimdTarget& target) {
  if (cast.from.bytes() != 1 || cast.policy.rounding == Rounding::stochastic) return {};
  CastLoop loop = general_loop(cast, target);
  std::array<std::byte, 256> codes{};
  std::array<std::byte, 256 * sizeof(Code)> results{};
  for (std::size_t code = 0; code < codes.size(); ++code) codes[code] = static_cast<std::byte>(code);
  loop.run(loop, {codes.data(), results.data(), codes.size()});

  // That way serves only some formats and policies, so it is tried on every code.
  if (kAvx2OrLater && cast.to.name == "float32" && cast.from.family == Family::floating &&
      cast.from.bits > 4) {
    std::array<std::byte, 256 * sizeof(float)> widened{};
    widen_as_halves(loop, {codes.data(), widened.data(), codes.size()});
    if (std::memcmp(widened.data(), results.data(), widened.size()) == 0)
      return {widen_as_halves, "halves", loop.recipe};
  }

  const int bytes = cast.to.bytes();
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
