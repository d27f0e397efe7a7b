#include <algorithm>

#include "optimized/simd/float_mode.hpp"
#include "optimized/simd/op_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/rowwise_loops.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/rows-inl.hpp"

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
    // Every block gets all the bytes, and each lane picks its own.
    std::uint64_t bytes = 0;
    count == kFloats ? std::memcpy(&bytes, row + column / 2, kFloats / 2)
                     : std::memcpy(&bytes, row + column / 2, count / 2);
    const Bits lane = hn::Iota(Bits::Tag{}, 0);
    const Bits own = hn::TableLookupBytes(kFloats > 8 ? Pairs(bytes).as<std::uint32_t>() : Bits(bytes).raw,
                                          (lane >> 1).raw);
    return own >> ((lane & 1) << 2) & 15;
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

/// Where a row's codes need no clamping.
template <bool kGlow>
Bits unclamped_code(Floats steps) {
  return kGlow ? to_int32<true>(hn::Add(steps, splat(kUnderAHalf))) : to_int32<false>(steps);
}

template <bool kNibbles>
void store_four(const std::array<Bits, 4>& codes, std::byte* row, std::int64_t column) {
  const Bytes8 bytes = unpacked_order<4>(pack_bytes<std::uint8_t>(codes));
  const Words pairs = bytes.as<std::uint16_t>();
  kNibbles ? store<std::uint8_t>(pairs | pairs >> 4, row + column / 2)
           : store<std::uint8_t>(bytes, row + column);
}

/// Each row's scale and then its offset, as they are stored.
std::array<std::byte, 8 * kFloats> trailers_of(const RowScales& rule, RowLayout layout) {
  std::array<float, 2 * kFloats> pairs;
  hn::StoreInterleaved2(rule.scale, rule.offset, FloatTag{}, pairs.data());
  std::array<std::byte, 8 * kFloats> trailers;
  for (const std::int64_t at : {std::int64_t{0}, kFloats}) {
    const Floats some = hn::LoadU(FloatTag{}, &pairs[at]);
    has_half_scale(layout) ? store_floats<Half>(some, trailers.data(), at, kFloats)
                           : store_floats<float>(some, trailers.data(), at, kFloats);
  }
  return trailers;
}

/// Takes a vector's worth of rows at a time, so that their scales are found together.
template <bool kNibbles, bool kGlow>
EXACTILE_LOOP std::int64_t quantize_rows(const Quantize& op, std::byte* out) {
  constexpr float kLevels = kNibbles ? 15 : 255;
  const auto [rows, columns, layout, x] = static_cast<const FusedRows&>(op);
  const bool has_halves = has_half_scale(layout);
  const std::int64_t pitch = row_bytes(layout, columns);
  const std::int64_t trailer_at = code_bytes(layout, columns);
  for (std::int64_t first = 0; first < rows; first += kFloats) {
    const std::int64_t count = std::min(kFloats, rows - first);
    const std::byte* group = x + 4 * first * columns;
    const Extremes range = extremes<float>(group, count, columns);
    if (range.finite_rows < count) return first + range.finite_rows;
    const RowScales rule = row_scales<kNibbles, kGlow>(range);
    // Steps rise with x, so a row's ends bound them all.
    const auto is_within =
        hn::And(hn::Gt(steps_of<kGlow>(range.low, rule.offset, rule.operand), splat(-0.5F)),
                hn::Lt(steps_of<kGlow>(range.high, rule.offset, rule.operand), splat(kLevels + 0.5F)));
    const auto is_plain = hn::And(is_within, hn::Gt(rule.operand, splat(0)));
    const auto offsets = lanes_of(rule.offset);
    const auto operands = lanes_of(rule.operand);
    const auto trailers = trailers_of(rule, layout);
    // `encode(r, steps)` stores a row's codes, where `steps(column, count)` gives a vector of them unrounded.
    const auto for_each_row = [&](auto encode) {
      for (std::int64_t r = 0; r < count; ++r, out += pitch) {
        encode(r, [&, offset = splat(offsets[r]), operand = splat(operands[r])](std::int64_t at,
                                                                                std::int64_t some) {
          return steps_of<kGlow>(load_floats<float>(group, r * columns + at, some), offset, operand);
        });
        has_halves ? std::memcpy(out + trailer_at, &trailers[4 * r], 4)
                   : std::memcpy(out + trailer_at, &trailers[8 * r], 8);
      }
    };
    const bool clamps = !hn::AllTrue(FloatTag{}, is_plain);
    if (!clamps && columns <= kFloats && (rows - first - count) * columns >= kFloats) {
      for_each_row([&](std::int64_t, auto steps) {
        store_codes<kNibbles>(unclamped_code<kGlow>(steps(0, kFloats)), out, 0, kFloats);
      });
      continue;
    }
    const auto needs_clamping = std::bit_cast<std::array<std::uint32_t, kFloats>>(
        lanes_of(hn::VecFromMask(FloatTag{}, hn::Not(is_plain))));
    for_each_row([&](std::int64_t r, auto steps) {
      std::int64_t column = 0;
      for (; column + 4 * kFloats <= columns && needs_clamping[r] == 0; column += 4 * kFloats) {
        for (std::int64_t line = 0; line < 16 * kFloats; line += 128)
          prefetch_next_group(group, 4 * columns, 1, 4 * (r * columns + column) + line);
        store_four<kNibbles>(
            array_of<4>([&](int k) { return unclamped_code<kGlow>(steps(column + k * kFloats, kFloats)); }),
            out, column);
      }
      for_each_spilling_vector(
          column, columns, (rows - first - r) * columns, [&](std::int64_t at, std::int64_t some) {
            store_codes<kNibbles>(to_code<kGlow>(steps(at, some), kLevels), out, at, some);
          });
    });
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
  // A code times a half is exact, so fusing changes nothing.
  if (has_half_scale(op.layout)) return dequantize_rows<kNibbles, Half, HWY_NATIVE_FMA>(op, out);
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
  return EXACTILE_DISPATCH(quantize_loop, for_rows_of(op.columns, target))(op, out);
}

void simd::dequantize(const SimdTarget& target, const Dequantize& op, std::byte* out) {
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(dequantize_loop, for_rows_of(op.columns, target))(op, out);
}

void simd::spread_nibbles(const SimdTarget& target, const std::byte* in, std::int64_t bytes, std::byte* out) {
  EXACTILE_DISPATCH(spread_nibbles_loop, target)(in, bytes, out);
}

}  // namespace exactile
#endif
