#pragma once

#include "core/ops/blocks.hpp"
#include "optimized/simd/target.hpp"

// The SIMD loops under the block formats. Values are float32, and each loop touches exactly `count` of them.

namespace exactile::simd {

/// An array with a value for each scale must have room for this many more, which the loops may touch.
constexpr std::int64_t kScalePadding = 16;

/// Consecutive elements of a blocked tensor. Arrays by scale start at that of index `first_scale`.
struct BlockSpan {
  const Blocking<std::int64_t>& blocking;
  std::int64_t first;
  std::int64_t count;
  std::int64_t first_scale;
  const std::byte* upcoming = nullptr;  // the memory that the caller will need next, to be prefetched
};

/// What is done to a value x, with its block's scale s and zero point z.
enum class Scaling {
  multiply,            // x · s
  multiply_and_clamp,  // the same within ±limit, with 0 for NaN, which keeps the narrowing loop off its rare
                       // branch
  shift_and_multiply,  // (x - z) · s
  divide,              // x / s
  shift,               // x + z
  round_and_shift,     // round(x) + z
};

struct BlockOperands {
  const float* scales;
  const float* zero_points = scales;  // read only if the scaling has them
  float limit = 0;
};

/// Of an element format; an integer counts in its own units.
inline float largest_value(const Format& format) {
  const Code code = format.largest_code();
  if (format.is_integer()) return static_cast<float>(code);
  const Code hidden = Code{1} << format.mantissa_bits;
  return static_cast<float>((hidden | (code & (hidden - 1))) << format.max_exponent()) /
         static_cast<float>(hidden);
}

/// `out` must not overlap `in`.
void scale_blocks(const SimdTarget& target, Scaling scaling, const BlockSpan& span, const std::byte* in,
                  const BlockOperands& operands, std::byte* out);

/// ONNX's two formulas in one pass each, for integers of up to eight bits.
void quantize_to_bytes(const SimdTarget& target, const Format& to, const BlockSpan& span, const std::byte* in,
                       const BlockOperands& operands, std::byte* out);
void dequantize_bytes(const SimdTarget& target, const Format& from, const BlockSpan& span,
                      const std::byte* in, const BlockOperands& operands, std::byte* out);

/// Raises each block's entry to the largest magnitude among its values. NaN is the largest of all.
void raise_maxima(const SimdTarget& target, const BlockSpan& span, const std::byte* in, float* maxima);

/// These write each block's scale code, and replace its largest magnitude with the operand that scales its
/// elements: a divisor for MXINT8, whose inverse could overflow, and otherwise a factor.
void mx_scales(const SimdTarget& target, const MxQuantize& op, std::int64_t count, float* maxima,
               std::byte* codes);
void nvfp4_scales(const SimdTarget& target, float tensor_scale, std::int64_t count, float* maxima,
                  std::byte* codes);

}  // namespace exactile::simd
