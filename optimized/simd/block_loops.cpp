#include "optimized/simd/block_loops.hpp"

#include <algorithm>

#include "optimized/recipe_mx.hpp"
#include "optimized/simd/float_mode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/block_loops.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

#include "optimized/rounding_core_mx-inl.hpp"

using Index = std::int64_t;
using simd::BlockSpan;
using simd::Scaling;

static_assert(kFloats <= simd::kScalePadding);

/// Calls `visit(begin, end, scale)` for each run of elements that have one scale, where the width is 1.
template <class Visit>
void for_each_run(const BlockSpan& span, Visit visit) {
  const Blocking<Index> b = span.blocking;
  Index scale = b.scale_of(span.first) - span.first_scale;
  Index step = span.first % b.extent;
  Index slab_end = b.extent - step;
  Index end = b.block - step % b.block;
  for (Index begin = 0, count = span.count; begin < count; begin = end, end += b.block) {
    end = std::min({end, slab_end, count});
    visit(begin, end, scale++);
    if (end < slab_end) continue;
    slab_end += b.extent;
    if (b.is_shared) scale = 0;
  }
}

/// Calls `visit(begin, end, scale)` for each line of elements that have consecutive scales from that one on.
template <class Visit>
void for_each_line(const BlockSpan& span, Visit visit) {
  const Blocking<Index> b = span.blocking;
  Index lane = span.first % b.width;
  const Blocking<Index> lines = {b.outer, b.extent, b.block, 1, b.is_shared};
  const Index count = span.count;
  Index begin = 0;
  for_each_run({lines, span.first / b.width, (lane + count + b.width - 1) / b.width, 0},
               [&](Index first_line, Index end_line, Index block) {
                 for (Index line = first_line; line < end_line; ++line, lane = 0) {
                   const Index end = std::min(begin + b.width - lane, count);
                   visit(begin, end, block * b.width + lane - span.first_scale);
                   begin = end;
                 }
               });
}

// Not a std::pair, whose copies are compiled for SSSE3, and go through memory in pieces.
struct Operands {
  Floats scale;
  Floats zero_point;
};

/// Calls `take(begin, end, operands_at)` for each run or line. `operands_at(index)` gives a vector's scales
/// and zero points.
template <class Take>
EXACTILE_LOOP void with_operands(const BlockSpan& span, simd::BlockOperands operands, Take take) {
  const auto over = [=, upcoming = span.upcoming](Index begin, Index end, auto operands_at) {
    take(begin, end, [&](Index i) {
      __builtin_prefetch(upcoming + 4 * i);
      return operands_at(i);
    });
  };
  if (span.blocking.width == 1) {
    return for_each_run(span, [&](Index begin, Index end, Index k) {
      over(begin, end, [scale = operands.scales[k], zero_point = operands.zero_points[k]](Index) {
        return Operands{splat(scale), splat(zero_point)};
      });
    });
  }
  for_each_line(span, [&](Index begin, Index end, Index first) {
    over(begin, end, [&](Index i) {
      const Index k = first + i - begin;
      return Operands{hn::LoadU(FloatTag{}, operands.scales + k),
                      hn::LoadU(FloatTag{}, operands.zero_points + k)};
    });
  });
}

/// Stores `value(index, count, scale, zero point)` for each vector.
template <class Value>
void store_scaled(const BlockSpan& span, const simd::BlockOperands& operands, std::byte* out, Value value) {
  with_operands(span, operands, [=, span_end = span.count](Index begin, Index end, auto operands_at) {
    for_each_spilling_vector(begin, end, span_end, [&](Index i, Index count) {
      const auto [s, z] = operands_at(i);
      store_some(value(i, count, s, z), FloatTag{}, out + 4 * i, count);
    });
  });
}

// A rounded value is bound for an integer, where the bits of a NaN do not matter.
void scale_blocks_loop(Scaling scaling, const BlockSpan& span, const std::byte* in,
                       const simd::BlockOperands& operands, std::byte* out) {
  using enum Scaling;
  const auto run = [&](auto apply) {
    store_scaled(span, operands, out, [=](Index i, Index count, Floats s, Floats z) {
      return apply(load_floats<float>(in, i, count), s, z);
    });
  };
  switch (scaling) {
    case multiply: return run([](Floats x, Floats s, Floats) { return one_nan(hn::Mul(x, s)); });
    case multiply_and_clamp:
      return run([high = splat(operands.limit), low = splat(-operands.limit)](Floats x, Floats s, Floats) {
        const Floats product = hn::Mul(x, s);
        return hn::Max(hn::Min(hn::IfThenElseZero(hn::Eq(product, product), product), high), low);
      });
    case shift_and_multiply:
      return run([](Floats x, Floats s, Floats z) { return one_nan(hn::Mul(hn::Sub(x, z), s)); });
    case divide: return run([](Floats x, Floats s, Floats) { return one_nan(hn::Div(x, s)); });
    case shift: return run([](Floats x, Floats, Floats z) { return one_nan(hn::Add(x, z)); });
    case round_and_shift: return run([](Floats x, Floats, Floats z) { return hn::Add(hn::Round(x), z); });
  }
}

void quantize_to_bytes_loop(const Format& to, const BlockSpan& span, const std::byte* in,
                            const simd::BlockOperands& operands, std::byte* out) {
  with_operands(
      span, operands,
      [=, integers = ByteIntegers(to), span_end = span.count](Index begin, Index end, auto operands_at) {
        integers.store_each(begin, end, span_end, out, [&](Index i, Index count) {
          const auto [s, z] = operands_at(i);
          return hn::Add(hn::Round(hn::Div(load_floats<float>(in, i, count), s)), z);
        });
      });
}

void dequantize_bytes_loop(const Format& from, const BlockSpan& span, const std::byte* in,
                           const simd::BlockOperands& operands, std::byte* out) {
  store_scaled(span, operands, out,
               [=, integers = ByteIntegers(from)](Index i, Index count, Floats s, Floats z) {
                 return one_nan(hn::Mul(integers.load(in + i, count, z), s));
               });
}

Bits bits_at(const float* values) { return Bits::from_bits(hn::LoadU(FloatTag{}, values)); }

/// Magnitudes are compared as integers, which puts NaN last.
void raise(float* entries, Bits magnitudes) {
  hn::StoreU(most(bits_at(entries), magnitudes).as<float>(), FloatTag{}, entries);
}

EXACTILE_LOOP void raise_maxima_loop(const BlockSpan& span, const std::byte* in, float* maxima) {
  const auto over = [in, span_end = span.count](Index begin, Index end, auto take) {
    const auto magnitudes = [&](Index i, Index count) {
      return Bits::from_bits(hn::Abs(load_floats<float>(in, i, count)));
    };
    Index i = begin;
    for (; i + kFloats <= end; i += kFloats) take(i, magnitudes(i, kFloats));
    if (i < end)
      take(i, Bits(hn::IfThenElseZero(hn::FirstN(Bits::Tag{}, end - i),
                                      magnitudes(i, std::min(kFloats, span_end - i)).raw)));
  };
  if (span.blocking.width == 1) {
    // Blocks that are being given scales share none, so their entries are consecutive.
    float* entries = maxima + (span.blocking.scale_of(span.first) - span.first_scale);
    VectorALane runs;
    Index waiting = 0;
    const auto flush = [&] {
      raise(entries, Bits::from_bits(reduce_each(runs, [](Floats a, Floats b) {
              return most(Bits::from_bits(a), Bits::from_bits(b)).as<float>();
            })));
      entries += std::exchange(waiting, 0);
    };
    for_each_run(span, [&](Index begin, Index end, Index) {
      Bits largest = 0;
      over(begin, end, [&](Index, Bits x) { largest = most(largest, x); });
      runs[waiting++] = largest.as<float>();
      if (waiting == kFloats) flush();
    });
    std::fill(runs.begin() + waiting, runs.end(), splat(0));
    return flush();
  }
  for_each_line(span, [&](Index begin, Index end, Index scale) {
    over(begin, end, [&](Index i, Bits x) { raise(maxima + scale + (i - begin), x); });
  });
}

/// `rule(amax, operand)` gives the code, and sets the operand.
template <class Rule>
void replace_maxima(Index total, float* maxima, std::byte* codes, Rule rule) {
  for (Index i = 0; i < total; i += kFloats) {
    Floats operand = splat(0);
    const Bits code = rule(bits_at(maxima + i).as<float>(), operand);
    hn::StoreU(operand, FloatTag{}, maxima + i);
    store_some(hn::TruncateTo(CodeTag{}, code.raw), CodeTag{}, codes + i, std::min(kFloats, total - i));
  }
}

EXACTILE_LOOP void mx_scales_loop(const MxQuantize& op, Index count, float* maxima, std::byte* codes) {
  const MxElement& element = element_of(op.format);
  const MxRecipe recipe = make_mx_recipe(element, op.rule);
  const bool is_integer = element.format.is_integer();
  const float unit = 1 / static_cast<float>(1 << element.fraction_bits);
  const Floats before =
      splat(op.rule == ScaleRule::rceil ? 1 / (simd::largest_value(element.format) * unit) : 1);
  replace_maxima(count, maxima, codes, [&](Floats amax, Floats& operand) {
    const Bits code = mx_scale_code(recipe, Bits::from_bits(hn::Abs(hn::Mul(amax, before))));
    // Code 0 is the subnormal 2^-127, and a NaN operand makes every element zero.
    const Floats scale = select(code == 0xFF, Bits(0x7FC00000), most(code << 23, Bits(1 << 22))).as<float>();
    operand = is_integer ? hn::Mul(scale, splat(unit)) : hn::Div(splat(1), scale);
    return code;
  });
}

EXACTILE_LOOP void nvfp4_scales_loop(const Recipe& to_scale, float tensor_scale, Index count, float* maxima,
                                     std::byte* codes) {
  const Recipe recipe = to_scale;
  const Floats inverse = splat(1 / tensor_scale);
  replace_maxima(count, maxima, codes, [&](Floats amax, Floats& operand) {
    const Floats wanted = hn::Abs(hn::Div(hn::Div(amax, splat(6)), splat(tensor_scale)));
    const Bits code = narrow(recipe, most(Bits::from_bits(wanted), Bits::from_bits(splat(0x1p-6F))));
    // The scale is normal, so it widens by a shift and a change of bias.
    const Bits scale = select(code == 0x7F, Bits(0x7FC00000), (code << 20) + ((127 - 7) << 23));
    operand = hn::Div(inverse, scale.as<float>());
    return code;
  });
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(scale_blocks_loop);
HWY_EXPORT(quantize_to_bytes_loop);
HWY_EXPORT(dequantize_bytes_loop);
HWY_EXPORT(raise_maxima_loop);
HWY_EXPORT(mx_scales_loop);
HWY_EXPORT(nvfp4_scales_loop);

void simd::scale_blocks(const SimdTarget& target, Scaling scaling, const BlockSpan& span, const std::byte* in,
                        const BlockOperands& operands, std::byte* out) {
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(scale_blocks_loop, target)(scaling, span, in, operands, out);
}

void simd::quantize_to_bytes(const SimdTarget& target, const Format& to, const BlockSpan& span,
                             const std::byte* in, const BlockOperands& operands, std::byte* out) {
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(quantize_to_bytes_loop, target)(to, span, in, operands, out);
}

void simd::dequantize_bytes(const SimdTarget& target, const Format& from, const BlockSpan& span,
                            const std::byte* in, const BlockOperands& operands, std::byte* out) {
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(dequantize_bytes_loop, target)(from, span, in, operands, out);
}

void simd::raise_maxima(const SimdTarget& target, const BlockSpan& span, const std::byte* in, float* maxima) {
  EXACTILE_DISPATCH(raise_maxima_loop, target)(span, in, maxima);
}

void simd::mx_scales(const SimdTarget& target, const MxQuantize& op, std::int64_t count, float* maxima,
                     std::byte* codes) {
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(mx_scales_loop, target)(op, count, maxima, codes);
}

void simd::nvfp4_scales(const SimdTarget& target, float tensor_scale, std::int64_t count, float* maxima,
                        std::byte* codes) {
  static const Recipe to_scale =
      make_recipe(default_cast(find_format("float32"), find_format("float8_e4m3fn"), true), 32);
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(nvfp4_scales_loop, target)(to_scale, tensor_scale, count, maxima, codes);
}

}  // namespace exactile
#endif
