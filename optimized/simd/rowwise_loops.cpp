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

/// Codes are (x - offset) divided by `operand` under Glow, and multiplied by it under PyTorch. A lane is a
/// row.
struct RowScales {
  Floats scale;
  Floats offset;
  Floats operand;
};

template <bool kNibbles, bool kGlow>
RowScales row_scales(const Extremes& range) {
  constexpr float kLevels = kNibbles ? 15 : 255;
  const Floats span = hn::Sub(range.high, range.low);
  if constexpr (kGlow) {
    std::array<float, kFloats> lanes = lanes_of(range.high);
    const std::array<float, kFloats> lows = lanes_of(range.low);
    for (std::int64_t r = 0; r < kFloats; ++r)
      lanes[r] = static_cast<float>((static_cast<double>(lanes[r]) - lows[r]) / kLevels);
    const Floats scale =
        hn::IfThenElse(hn::Lt(span, splat(1e-10F)), splat(1), hn::LoadU(FloatTag{}, lanes.data()));
    return {scale, range.low, scale};
  } else if constexpr (kNibbles) {
    const Floats offset = through_half(range.low);
    const Floats rounded = through_half(hn::Div(hn::Sub(range.high, offset), splat(kLevels)));
    const Floats scale = hn::IfThenElse(hn::Eq(rounded, splat(0)), splat(1), rounded);
    return {scale, offset, hn::Div(splat(1), scale)};
  } else {
    return {hn::Div(span, splat(kLevels)), range.low, hn::Div(splat(kLevels), hn::Add(span, splat(1e-8F)))};
  }
}

template <bool kGlow>
Floats steps_of(Floats x, Floats offset, Floats operand) {
  return kGlow ? hn::Div(hn::Sub(x, offset), operand) : hn::Mul(hn::Sub(x, offset), operand);
}

/// Four vectors at a time, for a row whose codes need no clamping. Returns how many columns it did.
template <bool kNibbles, bool kGlow>
std::int64_t encode_unclamped(const std::byte* values, std::int64_t columns, Floats offset, Floats operand,
                              std::byte* out) {
  const auto code_at = [&](std::int64_t column) {
    const Floats steps = steps_of<kGlow>(load_floats<float>(values, column), offset, operand);
    return kGlow ? to_int32<true>(hn::Add(steps, splat(kUnderAHalf))) : to_int32<false>(steps);
  };
  std::int64_t column = 0;
  for (; column + 4 * kFloats <= columns; column += 4 * kFloats) {
    // The next rows' first pass will find these in the cache.
    for (std::int64_t line = 0; line < 16 * kFloats; line += 64)
      __builtin_prefetch(values + 4 * (kFloats * columns + column) + line);
    const Bytes8 bytes = unpacked_order<4>(
        pack_bytes<std::uint8_t>(array_of<4>([&](int k) { return code_at(column + k * kFloats); })));
    if constexpr (kNibbles) {
      const Lanes<std::uint16_t> pairs = bytes.template as<std::uint16_t>();
      store<std::uint8_t>(pairs | pairs >> 4, out + column / 2);
    } else {
      store<std::uint8_t>(bytes, out + column);
    }
  }
  return column;
}

/// Takes a vector's worth of rows at a time, so that their scales are found together.
template <bool kNibbles, bool kGlow>
EXACTILE_LOOP std::int64_t quantize_rows(const Quantize& op, std::byte* out) {
  constexpr float kLevels = kNibbles ? 15 : 255;
  const auto [rows, columns, layout, x] = static_cast<const FusedRows&>(op);
  const int width = scale_bytes(layout);
  const std::int64_t pitch = row_bytes(layout, columns);
  const std::int64_t trailer_at = code_bytes(layout, columns);
  for (std::int64_t first = 0; first < rows; first += kFloats) {
    const std::int64_t count = std::min(kFloats, rows - first);
    const Extremes range = extremes<float>(x + 4 * first * columns, count, columns);
    if (range.finite_rows < count) return first + range.finite_rows;
    const RowScales rule = row_scales<kNibbles, kGlow>(range);
    // Steps rise with x, so a row's ends bound them all.
    const auto is_within =
        hn::And(hn::Gt(steps_of<kGlow>(range.low, rule.offset, rule.operand), splat(-0.5F)),
                hn::Lt(steps_of<kGlow>(range.high, rule.offset, rule.operand), splat(kLevels + 0.5F)));
    const auto needs_clamping =
        lanes_of(hn::IfThenZeroElse(hn::And(is_within, hn::Gt(rule.operand, splat(0))), splat(1)));
    const auto offsets = lanes_of(rule.offset);
    const auto operands = lanes_of(rule.operand);
    std::array<std::array<std::byte, 4 * kFloats>, 2> trailers;
    for (const int position : {0, 1}) {
      const Floats value = position == 0 ? rule.scale : rule.offset;
      has_half_scale(layout) ? store_floats<Half>(value, trailers[position].data(), 0, kFloats)
                             : store_floats<float>(value, trailers[position].data(), 0, kFloats);
    }
    for (std::int64_t r = 0; r < count; ++r, out += pitch) {
      const std::byte* values = x + 4 * (first + r) * columns;
      const Floats offset = splat(offsets[r]);
      const Floats operand = splat(operands[r]);
      const std::int64_t column =
          columns < 4 * kFloats || needs_clamping[r] != 0
              ? 0
              : encode_unclamped<kNibbles, kGlow>(values, columns, offset, operand, out);
      for_each_spilling_vector(
          column, columns, (rows - first - r) * columns, [&](std::int64_t at, std::int64_t some) {
            const Floats steps = steps_of<kGlow>(load_floats<float>(values, at, some), offset, operand);
            store_codes<kNibbles>(to_code<kGlow>(steps, kLevels), out, at, some);
          });
      std::byte* trailer = out + trailer_at;
      for (const int position : {0, 1}) {
        width == 2 ? std::memcpy(trailer + 2 * position, &trailers[position][2 * r], 2)
                   : std::memcpy(trailer + 4 * position, &trailers[position][4 * r], 4);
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

/// `Scale` is float or Half.
template <bool kNibbles, class Scale, bool kFused>
EXACTILE_LOOP void dequantize_rows(const Dequantize& op, std::byte* out) {
  const auto [rows, columns, layout, x] = static_cast<const FusedRows&>(op);
  const std::int64_t pitch = row_bytes(layout, columns);
  const std::int64_t trailer_at = code_bytes(layout, columns);
  const std::byte* row = x;
  for (std::int64_t left = rows * columns; left > 0; left -= columns, row += pitch, out += 4 * columns) {
    const Floats scale = load_splat<Scale>(row + trailer_at, 0);
    const Floats offset = load_splat<Scale>(row + trailer_at, 1);
    for_each_spilling_vector(0, columns, left, [&](std::int64_t column, std::int64_t count) {
      const Floats q = to_floats(load_codes<kNibbles>(row, column, count));
      store_some(kFused ? fused_multiply_add(q, scale, offset) : hn::Add(hn::Mul(q, scale), offset),
                 FloatTag{}, out + 4 * column, count);
    });
    if (HWY_LIKELY(std::isfinite(hn::GetLane(scale) + hn::GetLane(offset)))) continue;
    // Only such a row can have NaNs, and `store_floats` gives them all the same bits.
    for_each_vector(columns, [&](std::int64_t column, std::int64_t count) {
      store_floats<float>(load_floats<float>(out, column, count), out, column, count);
    });
  }
}

template <bool kNibbles>
void dequantize_as(const Dequantize& op, std::byte* out) {
  // A code times a half is exact, so fusing would change nothing.
  if (has_half_scale(op.layout)) return dequantize_rows<kNibbles, Half, false>(op, out);
  op.fused ? dequantize_rows<kNibbles, float, true>(op, out)
           : dequantize_rows<kNibbles, float, false>(op, out);
}

void dequantize_loop(const Dequantize& op, std::byte* out) {
  has_nibbles(op.layout) ? dequantize_as<true>(op, out) : dequantize_as<false>(op, out);
}

void spread_nibbles_loop(const std::byte* in, std::int64_t bytes, std::byte* out) {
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
