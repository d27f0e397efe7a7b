#include <algorithm>

#include "optimized/simd/float_mode.hpp"
#include "optimized/simd/op_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/broadcast_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

Floats flushed_to_zero(Floats x) {
  return hn::IfThenElse(hn::Lt(hn::Abs(x), splat(0x1p-126F)), hn::And(x, splat(-0.0F)), x);
}

Floats flushing_divide(Floats x, Floats y) {
  return flushed_to_zero(hn::Div(flushed_to_zero(x), flushed_to_zero(y)));
}

// Halves are widened, and float32 is wide enough that its result rounds to half as if once.
template <class T, class Apply>
EXACTILE_LOOP void apply_to_row(const BroadcastRow& row, const std::byte* data, const std::byte* b,
                                std::byte* out, OnOverflow overflow, Apply apply) {
  const auto step = [&](std::int64_t at, const std::byte* operands, std::int64_t column, std::int64_t count) {
    store_floats<T>(apply(load_floats<T>(data, at, count), load_floats<T>(operands, column, count)), out, at,
                    count, overflow);
  };
  constexpr std::int64_t kLongestPattern = 512;
  const auto [length, blocks] = row;
  if (length > kLongestPattern || blocks == 1) {
    for (std::int64_t start = 0; start < length * blocks; start += length) {
      for_each_vector(
          length, [&](std::int64_t column, std::int64_t count) { step(start + column, b, column, count); });
    }
    return;
  }
  // A short B is written out a vector past its end, so that the data can go by in whole vectors.
  std::array<std::byte, (kLongestPattern + kFloats) * sizeof(T)> pattern;
  const std::byte* operands = length % kFloats == 0 ? b : pattern.data();
  if (operands != b) {
    std::memcpy(pattern.data(), b, length * sizeof(T));
    for (std::int64_t i = 0, from = 0; i < kFloats; ++i, from = from + 1 < length ? from + 1 : 0)
      std::memcpy(&pattern[(length + i) * sizeof(T)], b + from * sizeof(T), sizeof(T));
  }
  const std::int64_t whole = length * blocks / kFloats * kFloats;
  if (whole < length * blocks) step(whole, operands, whole % length, length * blocks - whole);
  const std::int64_t stride = is_better_backwards(data, out) ? -kFloats : kFloats;
  const std::int64_t advance = (stride % length + length) % length;
  std::int64_t at = stride < 0 ? whole - kFloats : 0;
  if (advance == 0) {
#pragma GCC unroll 2
    for (std::int64_t left = whole; left > 0; left -= kFloats, at += stride) step(at, operands, 0, kFloats);
    return;
  }
  std::int64_t column = at % length;
  for (std::int64_t left = whole; left > 0; left -= kFloats, at += stride) {
    step(at, operands, column, kFloats);
    column += column + advance < length ? advance : advance - length;
  }
}

template <class T>
void broadcast_as(const simd::BroadcastRule& rule, const BroadcastRow& row, const std::byte* data,
                  const std::byte* b, std::byte* out) {
  const auto run = [&](auto apply) {
    apply_to_row<T>(row, data, b, out, half_overflow(rule.arithmetic), apply);
  };
  if (rule.operation == Operation::add) return run([](Floats x, Floats y) { return hn::Add(x, y); });
  if (rule.operation == Operation::subtract) return run([](Floats x, Floats y) { return hn::Sub(x, y); });
  if (rule.operation == Operation::multiply) return run([](Floats x, Floats y) { return hn::Mul(x, y); });
  if constexpr (std::is_same_v<T, float>) {
    if (flushes_division(rule.arithmetic))
      return run([](Floats x, Floats y) { return flushing_divide(x, y); });
  }
  run([](Floats x, Floats y) { return hn::Div(x, y); });
}

void broadcast_loop(const simd::BroadcastRule& rule, const BroadcastRow& row, const std::byte* data,
                    const std::byte* b, std::byte* out) {
  rule.is_half ? broadcast_as<Half>(rule, row, data, b, out) : broadcast_as<float>(rule, row, data, b, out);
}

template <class Store>
EXACTILE_LOOP void scale_rows(simd::ChannelRule rule, simd::ChannelRows all, const float* scales,
                              const float* zero_points, Store store) {
  const auto channel = [](const float* values, std::int64_t column, std::int64_t count) {
    return load_floats<float>(reinterpret_cast<const std::byte*>(values), column, count);
  };
  for (std::int64_t row = 0; row < all.rows; ++row) {
    const std::byte* in = all.in + 2 * row * all.in_pitch;
    store(all.out, row * all.out_pitch, all.columns, [&](std::int64_t column, std::int64_t count) {
      prefetch(in + 2 * column);
      __builtin_prefetch(all.out + row * all.out_pitch + all.to_next + column);
      const Halves codes = load_some(HalfTag{}, in + 2 * column, count);
      const Floats x =
          rule.is_bfloat16 ? (Bits(hn::PromoteTo(Bits::Tag{}, codes)) << 16).as<float>() : widen(codes);
      const Floats scale = channel(scales, column, count);
      const Floats y = rule.multiplies
                           ? hn::Mul(x, scale)
                           : (rule.flushes_division ? flushing_divide(x, scale) : hn::Div(x, scale));
      return zero_points != nullptr ? hn::Add(y, channel(zero_points, column, count)) : y;
    });
  }
}

void scale_channels_loop(const simd::ChannelRule& rule, const simd::ChannelRows& rows, const float* scales,
                         const float* zero_points) {
  const auto run = [&](auto store) { scale_rows(rule, rows, scales, zero_points, store); };
  if (rule.integer == nullptr) {
    return run([](std::byte* out, std::int64_t start, std::int64_t columns, auto values) {
      for_each_vector(columns, [&](std::int64_t column, std::int64_t count) {
        store_floats<float>(values(column, count), out, start + column, count);
      });
    });
  }
  run([integers = ByteIntegers(*rule.integer)](std::byte* out, std::int64_t start, std::int64_t columns,
                                               auto values) {
    integers.store_each(0, columns, columns, out + start, values);
  });
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(broadcast_loop);
HWY_EXPORT(scale_channels_loop);

void simd::scale_channels(const SimdTarget& target, const ChannelRule& rule, const ChannelRows& rows,
                          const float* scales, const float* zero_points) {
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(scale_channels_loop, target)(rule, rows, scales, zero_points);
}

void simd::broadcast(const SimdTarget& target, const BroadcastRule& rule, const BroadcastRow& row,
                     const std::byte* data, const std::byte* b, std::byte* out) {
  if (row.blocks == 0) return;
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(broadcast_loop, target)(rule, row, data, b, out);
}

}  // namespace exactile
#endif
