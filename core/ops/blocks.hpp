#pragma once

#include <optional>

#include "core/ops/blocking.hpp"
#include "core/policy.hpp"
#include "core/tensor.hpp"

// Tensors of narrow codes with scales: the OCP microscaling (MX) formats, NVFP4, and ONNX's QuantizeLinear
// and DequantizeLinear. Each `describe` function checks shapes and formats, and reads no data.

namespace exactile {

enum class MxFormat { mxfp8_e4m3, mxfp8_e5m2, mxfp6_e2m3, mxfp6_e3m2, mxfp4, mxint8 };
constexpr auto names_of(MxFormat) {
  return spellings("mxfp8_e4m3", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp4", "mxint8");
}

/// The exponent of a block's scale, from its largest magnitude. It is then clamped to -127..127.
enum class ScaleRule {
  floor,  // floor(log2 amax) - emax: the OCP rule, under which the largest values can clip
  ceil,   // ceil(log2 amax) - emax
  rceil,  // ceil(log2 (amax · (1 / largest element))), with both operations in float32
  even,   // `floor`, after rounding amax to the element's precision with ties up
};
constexpr auto names_of(ScaleRule) { return spellings("floor", "ceil", "rceil", "even"); }

/// An MX element. Its value is that of the code times 2^-fraction_bits.
struct MxElement {
  Format format;
  int fraction_bits;
  int precision_bits;  // after the leading one, in the top binade
  int max_exponent;
};
const MxElement& element_of(MxFormat format);

constexpr std::int64_t kMxBlock = 32;
constexpr std::int64_t kNvfp4Block = 16;

/// A tensor cut into blocks along one axis.
struct Blocked {
  TensorView x;
  Blocking<std::int64_t> blocking;
  Shape scale_shape;
};

/// A block with a NaN or an infinity has a NaN scale and zero elements.
struct MxQuantize : Blocked {
  MxFormat format;
  ScaleRule rule;
  Cast to_element;  // from float32
};

/// In torchao's order and in float32: b = E4M3FN(clamp(amax / 6 / g, 2^-6, 448)), and an element is
/// E2M1(x · (1 / g / b)), saturated, with 0 for NaN.
struct Nvfp4Quantize : Blocked {
  std::optional<TensorView> tensor_scale;  // g, if it is given
  bool finds_tensor_scale;                 // g = the tensor's amax / (448 · 6), or 1 where that is zero
  Cast to_element;
};

struct BlockOutputs {
  std::byte* elements;
  std::byte* scales;
  std::byte* tensor_scale = nullptr;  // NVFP4's
};

/// y = convert(x / scale + zero_point). The division is in `precision`, and to an integer the quotient is
/// rounded before the sum.
struct QuantizeLinear {
  TensorView x;
  Blocking<std::int64_t> blocking;
  TensorView scale;
  std::optional<TensorView> zero_point;
  Format precision;
  Cast to_element;
};

/// y = (x - zero_point) · (scale · tensor_scale) in float32, and then rounded to `to`. It decodes all three.
struct BlockDequantize {
  TensorView x;
  Blocking<std::int64_t> blocking;
  TensorView scale;
  std::optional<TensorView> zero_point;
  std::optional<TensorView> tensor_scale;
  Format to;
};

struct BlockAxis {
  std::int64_t axis;
  std::int64_t block_size;  // 0 in ONNX means a scale for the tensor, or for each index of the axis
};

MxQuantize describe_mx_quantize(const TensorView& x, MxFormat format, ScaleRule rule = ScaleRule::floor,
                                BlockAxis blocks = {-1, kMxBlock},
                                Rounding rounding = Rounding::nearest_even);
BlockDequantize describe_mx_dequantize(const TensorView& x, TensorView scale, const Format& to,
                                       BlockAxis blocks = {-1, kMxBlock});

/// With neither a `tensor_scale` nor `two_level`, g is 1.
Nvfp4Quantize describe_nvfp4_quantize(const TensorView& x, const std::optional<TensorView>& tensor_scale,
                                      bool two_level = true, std::int64_t axis = -1);
BlockDequantize describe_nvfp4_dequantize(const TensorView& x, TensorView scale,
                                          const std::optional<TensorView>& tensor_scale, const Format& to,
                                          std::int64_t axis = -1);

/// Whether ONNX quantizes to the format, up to opset 28.
bool is_onnx_quantized(const Format& format);

/// ONNX's attributes. A format that is left out is inferred as ONNX infers it.
struct LinearAttributes {
  BlockAxis blocks = {1, 0};
  std::optional<Format> output;
  std::optional<Format> precision;
  bool saturate = true;
};
QuantizeLinear describe_quantize_linear(const TensorView& x, const TensorView& scale,
                                        const std::optional<TensorView>& zero_point,
                                        const LinearAttributes& attributes);
BlockDequantize describe_dequantize_linear(const TensorView& x, const TensorView& scale,
                                           const std::optional<TensorView>& zero_point,
                                           const LinearAttributes& attributes);

/// The float32 code of the g that is given, or of 1. Throws an InputError unless it is positive and finite.
Code given_tensor_scale(const Nvfp4Quantize& op);
[[noreturn]] void refuse_tensor_scale();

}  // namespace exactile
