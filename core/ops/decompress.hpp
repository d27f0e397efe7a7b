#pragma once

#include "core/ops/arithmetic.hpp"
#include "core/tensor.hpp"

namespace exactile {

/// Graphcore's 4-bit group decompression. In each block of four words of the flattened tensor, value 4k + j
/// is nibble k of word j. The result is float16: h(h(q · scale) + bias), or one rounding if `fused`.
struct Decompress {
  std::int64_t words;
  std::int64_t words_per_group;
  const std::byte* packed;
  const std::byte* scale;
  const std::byte* bias;
  Arithmetic arithmetic;
  bool fused;
  Shape out_shape;
};

Decompress describe_decompress(const TensorView& packed, const TensorView& scale, const TensorView& bias,
                               Arithmetic arithmetic = Arithmetic::ieee, bool fused = false);

/// A last block of fewer than four words has no defined result.
void require_whole_blocks(const Decompress& op);

/// The matching packer: bias = h(min), scale = h(h(h(max) - bias) / 15), and q = (x - bias) / scale with each
/// step rounded to the input's format. Unlike upstream's, it clamps q to 0..15 and gives 0 where the scale is
/// zero.
struct Pack {
  std::int64_t groups;
  std::int64_t group_size;
  Format format;
  const std::byte* x;
  Shape packed_shape;
  Shape scale_shape;
};

struct PackOutputs {
  std::byte* packed;
  std::byte* scale;
  std::byte* bias;
};

Pack describe_pack(const TensorView& x, std::int64_t group_size);
[[noreturn]] void refuse_group(std::int64_t group);

}  // namespace exactile
