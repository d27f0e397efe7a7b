#include <algorithm>

#include "optimized/simd/float_mode.hpp"
#include "optimized/simd/op_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/rowwise_loops.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

using Pairs = Lanes<std::uint64_t>;
using CodeTag = hn::Rebind<std::uint8_t, FloatTag>;
using NibbleTag = hn::Rebind<std::uint8_t, Pairs::Tag>;

template <bool kNibbles>
void store_codes(Bits codes, std::byte* row, std::int64_t column, std::int64_t count) {
  if constexpr (kNibbles) {
    const Pairs pairs = codes.as<std::uint64_t>();
    store_some(hn::TruncateTo(NibbleTag{}, (pairs | pairs >> 28).raw), NibbleTag{}, row + column / 2,
               count / 2);
  } else {
    store_some(hn::TruncateTo(CodeTag{}, codes.raw), CodeTag{}, row + column, count);
  }
}

template <bool kNibbles>
Bits load_codes(const std::byte* row, std::int64_t column, std::int64_t count) {
  if constexpr (kNibbles) {
    const auto bytes = hn::PromoteTo(hn::Rebind<std::uint32_t, Pairs::Tag>{},
                                     load_some(NibbleTag{}, row + column / 2, count / 2));
    const Pairs pairs = hn::PromoteTo(Pairs::Tag{}, bytes);
    return Bits((pairs | pairs << 28).as<std::uint32_t>()) & 15;
  } else {
    return hn::PromoteTo(Bits::Tag{}, load_some(CodeTag{}, row + column, count));
  }
}

/// Codes are (x - offset) divided by `scale` under Glow, and multiplied by `inverse` under PyTorch.
struct RowScale {
  Floats scale;
  Floats offset;
  Floats inverse;
};

template <bool kNibbles, bool kGlow>
RowScale row_scale(const Extremes& range) {
  constexpr float kLevels = kNibbles ? 15 : 255;
  const Floats span = hn::Sub(range.high, range.low);
  if constexpr (kGlow) {
    const double wide_span = static_cast<double>(hn::GetLane(range.high)) - hn::GetLane(range.low);
    return {splat(hn::GetLane(span) < 1e-10F ? 1 : static_cast<float>(wide_span / kLevels)), range.low,
            splat(0)};
  } else if constexpr (kNibbles) {
    const Floats offset = through_half(range.low);
    const Floats rounded = through_half(hn::Div(hn::Sub(range.high, offset), splat(kLevels)));
    const Floats scale = hn::IfThenElse(hn::Eq(rounded, splat(0)), splat(1), rounded);
    return {scale, offset, hn::Div(splat(1), scale)};
  } else {
    return {hn::Div(span, splat(kLevels)), range.low, hn::Div(splat(kLevels), hn::Add(span, splat(1e-8F)))};
  }
}

template <bool kNibbles, bool kGlow>
EXACTILE_LOOP std::int64_t quantize_rows(const Quantize& op, std::byte* out) {
  const auto [rows, columns, layout, x] = static_cast<const FusedRows&>(op);
  // The scales of a few rows are found together, so that their long chains of dependent steps overlap.
  constexpr std::int64_t kRowsAtOnce = 4;
  std::array<RowScale, kRowsAtOnce> scales;
  for (std::int64_t first = 0; first < rows; first += kRowsAtOnce) {
    const std::int64_t end = std::min(first + kRowsAtOnce, rows);
    for (std::int64_t r = first; r < end; ++r) {
      const Extremes range = extremes<float>(x + 4 * r * columns, columns);
      if (!range.all_finite) return r;
      scales[r - first] = row_scale<kNibbles, kGlow>(range);
    }
    for (std::int64_t r = first; r < end; ++r, out += row_bytes(layout, columns)) {
      const RowScale rule = scales[r - first];
      for_each_vector(columns, [&, values = x + 4 * r * columns](std::int64_t column, std::int64_t count) {
        const Floats above = hn::Sub(load_floats<float>(values, column, count), rule.offset);
        const Floats steps = kGlow ? hn::Div(above, rule.scale) : hn::Mul(above, rule.inverse);
        store_codes<kNibbles>(to_code<kGlow>(steps, kNibbles ? 15 : 255), out, column, count);
      });
      std::byte* trailer = out + code_bytes(layout, columns);
      for (const int position : {0, 1}) {
        const Floats value = position == 0 ? rule.scale : rule.offset;
        has_half_scale(layout) ? store_floats<Half>(value, trailer, position, 1)
                               : store_floats<float>(value, trailer, position, 1);
      }
    }
  }
  return rows;
}

std::int64_t quantize_loop(const Quantize& op, std::byte* out) {
  if (op.profile == RowProfile::glow)
    return has_nibbles(op.layout) ? quantize_rows<true, true>(op, out) : quantize_rows<false, true>(op, out);
  return has_nibbles(op.layout) ? quantize_rows<true, false>(op, out) : quantize_rows<false, false>(op, out);
}

template <bool kNibbles, bool kFused>
EXACTILE_LOOP void dequantize_rows(const Dequantize& op, std::byte* out) {
  const auto [rows, columns, layout, x] = static_cast<const FusedRows&>(op);
  for (std::int64_t r = 0; r < rows; ++r, out += 4 * columns) {
    const std::byte* row = x + r * row_bytes(layout, columns);
    const std::byte* trailer = row + code_bytes(layout, columns);
    const Floats scale =
        has_half_scale(layout) ? load_splat<Half>(trailer, 0) : load_splat<float>(trailer, 0);
    const Floats offset =
        has_half_scale(layout) ? load_splat<Half>(trailer, 1) : load_splat<float>(trailer, 1);
    const bool may_give_nan = !std::isfinite(hn::GetLane(scale)) || !std::isfinite(hn::GetLane(offset));
    for_each_vector(columns, [&](std::int64_t column, std::int64_t count) {
      const Floats q = to_floats(load_codes<kNibbles>(row, column, count));
      const Floats y = kFused ? fused_multiply_add(q, scale, offset) : hn::Add(hn::Mul(q, scale), offset);
      store_some(HWY_UNLIKELY(may_give_nan) ? one_nan(y) : y, FloatTag{}, out + 4 * column, count);
    });
  }
}

void dequantize_loop(const Dequantize& op, std::byte* out) {
  if (has_nibbles(op.layout))
    return op.fused ? dequantize_rows<true, true>(op, out) : dequantize_rows<true, false>(op, out);
  op.fused ? dequantize_rows<false, true>(op, out) : dequantize_rows<false, false>(op, out);
}

void spread_nibbles_loop(const std::byte* in, std::int64_t bytes, std::byte* out) {
  using Words = Lanes<std::uint16_t>;
  for (std::int64_t i = 0; i < bytes; i += Words::kCount) {
    const auto count = std::min<std::int64_t>(Words::kCount, bytes - i);
    const Words pairs =
        hn::PromoteTo(Words::Tag{}, load_some(hn::Rebind<std::uint8_t, Words::Tag>{}, in + i, count));
    store_some(((pairs | pairs << 4) & 0x0F0F).raw, Words::Tag{}, out + 2 * i, count);
  }
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(quantize_loop);
HWY_EXPORT(dequantize_loop);
HWY_EXPORT(spread_nibbles_loop);

std::int64_t simd::quantize(const SimdTarget& target, const Quantize& op, std::byte* out) {
  const DefaultFloatMode mode;
  return EXACTILE_DISPATCH(quantize_loop, target)(op, out);
}

void simd::dequantize(const SimdTarget& target, const Dequantize& op, std::byte* out) {
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(dequantize_loop, target)(op, out);
}

void simd::spread_nibbles(const SimdTarget& target, const std::byte* in, std::int64_t bytes, std::byte* out) {
  EXACTILE_DISPATCH(spread_nibbles_loop, target)(in, bytes, out);
}

}  // namespace exactile
#endif
