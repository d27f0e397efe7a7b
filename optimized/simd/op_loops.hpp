#pragma once

#include "core/ops/broadcast.hpp"
#include "core/ops/decompress.hpp"
#include "core/ops/rowwise.hpp"
#include "optimized/simd/target.hpp"

// The SIMD loops under the op kernels. Each touches exactly the bytes that its arguments span.

namespace exactile::simd {

/// `op` is some whole blocks of the tensor. Its first word is `words_into_group` past the start of the group
/// that its scale and bias point to.
void decompress(const SimdTarget& target, const Decompress& op, std::int64_t words_into_group,
                std::byte* out);

/// These return the first group or row that they cannot take, or else the count.
std::int64_t pack(const SimdTarget& target, const Pack& op, const PackOutputs& out);
std::int64_t quantize(const SimdTarget& target, const Quantize& op, std::byte* out);

void dequantize(const SimdTarget& target, const Dequantize& op, std::byte* out);
/// Each byte becomes two: its low nibble, then its high.
void spread_nibbles(const SimdTarget& target, const std::byte* in, std::int64_t bytes, std::byte* out);

struct BroadcastRule {
  bool is_half;
  Operation operation;
  Arithmetic arithmetic;
};

/// `out` may be `data`.
void broadcast(const SimdTarget& target, const BroadcastRule& rule, const BroadcastRow& row,
               const std::byte* data, const std::byte* b, std::byte* out);

/// The scatter's arithmetic on 16-bit floats.
struct ChannelRule {
  bool is_bfloat16;
  bool multiplies;
  bool flushes_division;
  const Format* integer;  // if set, results are rounded to it; otherwise they stay float32
};

/// Pitches are in elements.
struct ChannelRows {
  std::int64_t rows;
  std::int64_t columns;
  const std::byte* in;
  std::int64_t in_pitch;
  std::byte* out;
  std::int64_t out_pitch;
  std::int64_t to_next = 0;  // from each output row to one that is worth prefetching
};

/// Widens the values, scales them, and adds the zero points unless those are null.
void scale_channels(const SimdTarget& target, const ChannelRule& rule, const ChannelRows& rows,
                    const float* scales, const float* zero_points);

}  // namespace exactile::simd
