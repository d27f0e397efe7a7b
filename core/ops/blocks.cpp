#include "core/ops/blocks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"

namespace exactile {
namespace {

using Index = std::int64_t;

const Format& float32() {
  static const Format format = find_format("float32");
  return format;
}

void require_wide(const Format& format, std::string_view what) {
  require_format({format}, what, {"float32", "bfloat16", "float16"});
}

constexpr std::array kOnnxQuantized = spellings(
    "int8", "uint8", "int16", "uint16", "int4", "uint4", "int2", "uint2", "float8_e4m3fn", "float8_e5m2",
    "float8_e4m3fnuz", "float8_e5m2fnuz", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn");

void require_quantized(const Format& format, std::string_view what) {
  require(is_onnx_quantized(format), "{} must be one of {}, not {}", what, fmt::join(kOnnxQuantized, ", "),
          format.name);
}

/// Where only one format is possible, its codes may come as bytes, which is how a .npy file holds them.
void take_as(TensorView& tensor, std::string_view what, const Format& format) {
  require_format(tensor, what, {format.name, "uint8"});
  tensor.format = format;
}

std::size_t axis_of(const TensorView& x, Index axis) {
  const Index rank = std::ssize(x.shape);
  require(axis >= -rank && axis < rank, "axis {} is outside x, which has shape {}", axis, to_string(x.shape));
  return axis < 0 ? axis + rank : axis;
}

constexpr Blocking<Index> kEmpty = {0, 1, 1, 1};

Blocked cut(const TensorView& x, BlockAxis blocks) {
  require(blocks.block_size >= 1, "block_size must be positive, not {}", blocks.block_size);
  const auto axis = x.shape.begin() + static_cast<Index>(axis_of(x, blocks.axis));
  const bool is_empty = x.size() == 0;
  const Index block = std::clamp<Index>(*axis, 1, blocks.block_size);
  const Blocking<Index> blocking = {element_count({x.shape.begin(), axis}), *axis, block,
                                    element_count({axis + 1, x.shape.end()})};
  Shape scale_shape = x.shape;
  scale_shape[axis - x.shape.begin()] = blocking.blocks();
  return {x, is_empty ? kEmpty : blocking, scale_shape};
}

Blocking<Index> blocks_with(const TensorView& x, const TensorView& scale, BlockAxis blocks) {
  const Blocked blocked = cut(x, blocks);
  require(scale.shape == blocked.scale_shape,
          "x has shape {}, so in blocks of {} along axis {} scale must have shape {}, not {}",
          to_string(x.shape), blocks.block_size, blocks.axis, to_string(blocked.scale_shape),
          to_string(scale.shape));
  return blocked.blocking;
}

bool is_scalar(const TensorView& tensor) { return tensor.shape.size() <= 1 && tensor.size() == 1; }

/// ONNX tells the granularity from the shape of the scale.
Blocking<Index> linear_blocking(const TensorView& x, const TensorView& scale,
                                const std::optional<TensorView>& zero_point, BlockAxis blocks) {
  if (zero_point) {
    require(zero_point->shape == scale.shape || (is_scalar(scale) && is_scalar(*zero_point)),
            "zero_point must have the shape of scale, {}, not {}", to_string(scale.shape),
            to_string(zero_point->shape));
  }
  if (blocks.block_size != 0) return blocks_with(x, scale, blocks);
  if (is_scalar(scale)) return x.size() == 0 ? kEmpty : Blocking<Index>{1, x.size(), x.size(), 1, true};
  const Index channels = x.shape[axis_of(x, blocks.axis)];
  require(
      scale.shape == Shape{channels},
      "without a block_size, scale must be one number, or have shape [{}] for axis {} of x; it has shape {}",
      channels, blocks.axis, to_string(scale.shape));
  if (x.size() == 0) return kEmpty;
  const Blocking<Index> b = cut(x, {blocks.axis, 1}).blocking;
  // Along the last axis, neighbours have different scales; along any other, a run of them has the same.
  return b.width == 1 ? Blocking<Index>{1, b.outer, b.outer, channels, true}
                      : Blocking<Index>{b.outer, channels * b.width, b.width, 1, true};
}

void require_tensor_scale(const std::optional<TensorView>& tensor_scale) {
  if (!tensor_scale) return;
  require_format(*tensor_scale, "tensor_scale", {"float32"});
  require(tensor_scale->size() == 1, "tensor_scale must be one number, not shape {}",
          to_string(tensor_scale->shape));
}

Cast to_block_element(const Format& format) {
  Cast cast = default_cast(float32(), format, true);
  cast.policy.nan = OnNan::zero;
  return cast;
}

}  // namespace

bool is_onnx_quantized(const Format& format) { return std::ranges::count(kOnnxQuantized, format.name) != 0; }

const MxElement& element_of(MxFormat format) {
  static const std::vector<MxElement> elements = [] {
    std::vector<MxElement> list;
    for (const char* name :
         {"float8_e4m3fn", "float8_e5m2", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"}) {
      const Format element = find_format(name);
      list.push_back({element, 0, element.mantissa_bits, element.max_exponent()});
    }
    list.push_back({find_format("int8"), 6, 6, 0});
    return list;
  }();
  return elements[static_cast<std::size_t>(format)];
}

MxQuantize describe_mx_quantize(const TensorView& x, MxFormat format, ScaleRule rule, BlockAxis blocks,
                                Rounding rounding) {
  require_wide(x.format, "x");
  require(rounding <= Rounding::toward_zero,
          "round must be nearest-even, nearest-away or toward-zero, not {}", name_of(rounding));
  Cast to_element = to_block_element(element_of(format).format);
  to_element.policy.rounding = rounding;
  return {cut(x, blocks), format, rule, to_element};
}

BlockDequantize describe_mx_dequantize(const TensorView& x, TensorView scale, const Format& to,
                                       BlockAxis blocks) {
  static const Format e8m0 = find_format("float8_e8m0fnu");
  static constexpr float kInt8Unit = 0x1p-6F;
  require_format(x, "x (name it with x.format)",
                 {"float8_e4m3fn", "float8_e5m2", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn", "int8"});
  take_as(scale, "scale", e8m0);
  require_wide(to, "to");
  BlockDequantize op{.x = x, .blocking = blocks_with(x, scale, blocks), .scale = scale, .to = to};
  if (x.format.is_integer())
    op.tensor_scale = {float32(), {}, reinterpret_cast<const std::byte*>(&kInt8Unit)};
  return op;
}

Nvfp4Quantize describe_nvfp4_quantize(const TensorView& x, const std::optional<TensorView>& tensor_scale,
                                      bool two_level, Index axis) {
  require_wide(x.format, "x");
  require_tensor_scale(tensor_scale);
  require(two_level || !tensor_scale, "two_level=false takes no tensor_scale");
  return {cut(x, {axis, kNvfp4Block}), tensor_scale, two_level && !tensor_scale,
          to_block_element(element_of(MxFormat::mxfp4).format)};
}

BlockDequantize describe_nvfp4_dequantize(const TensorView& x, TensorView scale,
                                          const std::optional<TensorView>& tensor_scale, const Format& to,
                                          Index axis) {
  require_format(x, "x (name it with x.format)", {"float4_e2m1fn"});
  take_as(scale, "scale", element_of(MxFormat::mxfp8_e4m3).format);
  require_tensor_scale(tensor_scale);
  require_wide(to, "to");
  return {x, blocks_with(x, scale, {axis, kNvfp4Block}), scale, std::nullopt, tensor_scale, to};
}

QuantizeLinear describe_quantize_linear(const TensorView& x, const TensorView& scale,
                                        const std::optional<TensorView>& zero_point,
                                        const LinearAttributes& attributes) {
  static const Format uint8 = find_format("uint8");
  require_format(x, "x", {"float32", "bfloat16", "float16", "int32"});
  require_format(scale, "scale", {"float32", "bfloat16", "float16", "int32", "float8_e8m0fnu"});
  const Format& to = attributes.output ? *attributes.output : (zero_point ? zero_point->format : uint8);
  require_quantized(to, attributes.output ? "output_dtype" : "zero_point");
  if (zero_point) require_format(*zero_point, "zero_point, like output_dtype,", {to.name});
  const Format precision = attributes.precision.value_or(scale.format.bits == 16 ? scale.format : float32());
  require_wide(precision, "precision");
  Cast to_element = default_cast(float32(), to, attributes.saturate || !to.has_nan());
  if (to_element.policy.nan == OnNan::unspecified) to_element.policy.nan = OnNan::largest;  // as Cast to E2M1
  return {x,         linear_blocking(x, scale, zero_point, attributes.blocks), scale, zero_point, precision,
          to_element};
}

BlockDequantize describe_dequantize_linear(const TensorView& x, const TensorView& scale,
                                           const std::optional<TensorView>& zero_point,
                                           const LinearAttributes& attributes) {
  if (x.format.name != "int32") require_quantized(x.format, "x, unless it is int32,");
  require_format(scale, "scale", {"float32", "bfloat16", "float16", "float8_e8m0fnu"});
  if (zero_point) require_format(*zero_point, "zero_point, like x,", {x.format.name});
  const Format to = attributes.output.value_or(scale.format);
  require_wide(to, "output_dtype, which is that of scale unless it is given,");
  return {x, linear_blocking(x, scale, zero_point, attributes.blocks), scale, zero_point, std::nullopt, to};
}

Code given_tensor_scale(const Nvfp4Quantize& op) {
  const Code code =
      op.tensor_scale ? load_code(op.tensor_scale->data, 0, 4) : std::bit_cast<std::uint32_t>(1.0F);
  require(code > 0 && code <= float32().largest_code(), "tensor_scale must be positive and finite");
  return code;
}

void refuse_tensor_scale() {
  throw InputError(
      "x has a NaN or an infinity, so it has no tensor scale; give a tensor_scale, or two_level=false");
}

}  // namespace exactile
