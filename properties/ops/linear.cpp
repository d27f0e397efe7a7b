#include <cmath>

#include "properties/ops/block_cases.hpp"
#include "properties/ops/families.hpp"

// ONNX's QuantizeLinear and DequantizeLinear.

namespace exactile {
namespace {

std::optional<Format> format_or_auto(const OpCase& c, const std::string& key) {
  return same_name(c.word(key), "auto") ? std::nullopt : std::optional(find_format(c.word(key)));
}

LinearAttributes attributes_of(const OpCase& c) {
  return {{c.integer("axis"), c.integer("block_size")}, format_or_auto(c, "output_dtype")};
}

QuantizeLinear quantize_of(const OpCase& c) {
  LinearAttributes attributes = attributes_of(c);
  attributes.precision = format_or_auto(c, "precision");
  attributes.saturate = c.flag("saturate");
  return describe_quantize_linear(c.tensor("x"), c.tensor("scale"), optional_tensor(c, "zero_point"),
                                  attributes);
}

BlockDequantize dequantize_of(const OpCase& c) {
  return describe_dequantize_linear(c.tensor("x"), c.tensor("scale"), optional_tensor(c, "zero_point"),
                                    attributes_of(c));
}

BlockShape draw_shape(Draw& draw) {
  return draw_block_shape(draw, draw.one_of<Index>({32, draw.between(1, 40)}));
}

Format draw_quantized_format(Draw& draw) {
  std::vector<Format> formats;
  std::ranges::copy_if(all_formats(), std::back_inserter(formats), is_onnx_quantized);
  return draw.one_of(formats);
}

/// A case with scales and perhaps zero points: for blocks, for an axis, or for the tensor.
OpCase scaled_case(const char* op, const BlockShape& shape, const Format& quantized, Draw& draw) {
  OpCase c{op, {}, shape.attributes()};
  const Index granularity = draw.between(0, 3);
  Shape scale_shape = shape.scale_shape();
  if (granularity >= 2) {
    c.attributes["block_size"] = "0";
    scale_shape = granularity == 2 ? Shape{shape.shape[shape.axis()]} : Shape{};
  }
  const bool is_e8m0 = draw.between(0, 5) == 5;
  const Format format = find_format(is_e8m0 ? "float8_e8m0fnu" : draw_wide_format(draw));
  const auto spread = static_cast<Spread>(draw.between(0, 3));
  const bool has_zero_point = draw.coin();
  Random random(draw.seed());
  c.tensors["scale"] = is_e8m0 ? random_codes(format, scale_shape, random)
                               : random_floats(format, scale_shape, spread, random);
  if (has_zero_point) c.tensors["zero_point"] = random_codes(quantized, scale_shape, random);
  return c;
}

OpCase quantize_case(const BlockShape& shape, Draw& draw) {
  const Format to = draw_quantized_format(draw);
  OpCase c = scaled_case("quantize_linear", shape, to, draw);
  if (!c.tensors.contains("zero_point")) c.attributes["output_dtype"] = to.name;
  if (draw.coin()) c.attributes["precision"] = draw_wide_format(draw);
  if (draw.coin()) c.attributes["saturate"] = "false";
  const bool is_integer = draw.between(0, 7) == 7;
  Random random(draw.seed());
  c.tensors["x"] = is_integer ? random_codes(find_format("int32"), shape.shape, random)
                              : draw_block_values(draw, shape.shape);
  return c;
}

OpCase dequantize_case(const BlockShape& shape, Draw& draw) {
  const Format from = draw.between(0, 9) == 9 ? find_format("int32") : draw_quantized_format(draw);
  OpCase c = scaled_case("dequantize_linear", shape, from, draw);
  if (draw.coin() || c.tensor("scale").format.bits == 8)
    c.attributes["output_dtype"] = draw_wide_format(draw);
  Random random(draw.seed());
  c.tensors["x"] = random_codes(from, shape.shape, random);
  return c;
}

bool integers_are_the_nearest(const OpModel& model, const OpCase& c) {
  const OpCase in_float32 = c.with({{"precision", "float32"}});
  const QuantizeLinear op = quantize_of(in_float32);
  const Format& to = op.to_element.to;
  if (!to.is_integer()) return true;
  const Tensor y = model(in_float32).at("out");
  for (Index i = 0; i < y.size(); ++i) {
    const Index k = op.blocking.scale_of(i);
    const double quotient = value_at(op.x, i) / value_at(op.scale, k);
    const double wanted =
        std::clamp(quotient + (op.zero_point ? value_at(*op.zero_point, k) : 0),
                   -static_cast<double>(to.sign_bit()), static_cast<double>(to.largest_code()));
    if (std::abs(value_at(y, i) - wanted) > 0.5 + 0x1p-22 * std::min(std::abs(quotient), 0x1p17))
      return false;
  }
  return true;
}

/// Repeats the scales by the schema's own words, with none of the index arithmetic that the engines share.
bool repeating_the_scales_changes_nothing(const OpModel& model, const OpCase& c) {
  const Shape& shape = c.tensor("x").shape;
  const Index block = c.integer("block_size");
  const Index axis = BlockShape{shape, {c.integer("axis")}}.axis();
  const Index width = element_count({shape.begin() + axis + 1, shape.end()});
  OpCase repeated = c.with({{"block_size", "1"}});
  for (auto& [name, tensor] : repeated.tensors) {
    if (name == "x") continue;
    const Tensor few = std::exchange(tensor, Tensor::zeros(tensor.format, shape));
    for (Index i = 0; i < tensor.size(); ++i) {
      const Index step = i / width % shape[axis];
      const Index slab = i / width / shape[axis];
      tensor.set(i, few.at(block == 0 ? step % few.size()
                                      : (slab * few.shape[axis] + step / block) * width + i % width));
    }
  }
  return model(repeated) == model(c);
}

Tensor positive_scales(const Shape& shape, Random& random) {
  std::vector<Code> codes(element_count(shape));
  for (Code& code : codes) code = random.between(0x3C800000, 0x3E800000);  // 1/64 to 1/4
  return Tensor::of(find_format("float32"), shape, codes);
}

/// `x` is float32 weights, or codes.
OpCase weights(const char* op, const char* quantized, const Shape& scale_shape, Index block_size) {
  Random random(1);
  const Format format = find_format(quantized);
  OpCase c{
      op, {{"scale", positive_scales(scale_shape, random)}}, {{"block_size", std::to_string(block_size)}}};
  if (format.is_integer()) c.tensors["zero_point"] = random_codes(format, scale_shape, random);
  const bool quantizes = c.op == "quantize_linear";
  c.tensors["x"] = quantizes ? random_floats(find_format("float32"), weights_shape(), Spread::bell, random)
                             : random_codes(format, weights_shape(), random);
  if (quantizes) c.attributes["output_dtype"] = quantized;
  return c;
}

}  // namespace

std::vector<Op> linear_ops() {
  constexpr const char* kPerAxis =
      "A 768 x 3072 weight matrix in int8, with a scale and a zero point for each column.";
  constexpr const char* kGroups = "The same in 4-bit groups of 128.";
  const OpLaw granularity{"granularity",
                          "Any granularity equals a scale and a zero point repeated for every element.",
                          repeating_the_scales_changes_nothing};
  const Parameter scale{"scale", Parameter::tensor, "float32"};
  const Parameter zero_point{"zero_point", Parameter::optional_tensor, "uint8"};
  const Parameter axis{"axis", Parameter::attribute, "1"};
  const Parameter block_size{"block_size", Parameter::attribute, "0"};
  const Parameter output{"output_dtype", Parameter::attribute, "auto"};
  return {
      {.name = "quantize_linear",
       .summary = "ONNX QuantizeLinear, per tensor, axis or block",
       .source = "ONNX 1.24 operator schema, QuantizeLinear 28",
       .family = MachineFamily::ipu,
       .parameters = {{"x", Parameter::tensor, "float32"},
                      scale,
                      zero_point,
                      axis,
                      block_size,
                      output,
                      {"precision", Parameter::attribute, "auto"},
                      {"saturate", Parameter::attribute, "true"}},
       .paths = {{Planner::balanced, block_paths(true)}},
       .assumptions = {"Overflow in a float follows Cast at opset 24.",
                       "NaN gives 0 in an integer, and the largest value in a float that has no NaN.",
                       "With an int32 or E8M0 scale, the division is in float32."},
       .draw = [](Draw& draw) { return quantize_case(draw_shape(draw), draw); },
       .outputs =
           [](const OpCase& c) {
             const QuantizeLinear op = quantize_of(c);
             return Outputs{{"out", Tensor{op.to_element.to, op.x.shape}}};
           },
       .reference = [](const OpCase& c,
                       Outputs& out) { reference::quantize_linear(quantize_of(c), out.at("out").data()); },
       .reference_with_quotient_error =
           [](const OpCase& c, Outputs& out, int ulps) {
             reference::quantize_linear(quantize_of(c), out.at("out").data(), ulps);
           },
       .kernel = [](const Launch& launch, const OpCase& c,
                    Outputs& out) { quantize_linear(launch, quantize_of(c), out.at("out").data()); },
       .plan =
           [](const OpCase& c, Planner, const Machine& machine) {
             return row_plan_json("rows", plan_for(quantize_of(c), machine));
           },
       .laws = {{"nearest", "An integer result is the nearest to x / scale + zero_point that the type has.",
                 integers_are_the_nearest},
                granularity},
       .examples = {{"int8-per-axis", OpExample::real_size, kPerAxis,
                     [] { return weights("quantize_linear", "int8", {3072}, 0); }},
                    {"uint4-groups", OpExample::real_size, kGroups,
                     [] { return weights("quantize_linear", "uint4", {768, 24}, 128); }},
                    {"int8-per-tensor", OpExample::real_size,
                     "The same in int8, with one scale and zero point.",
                     [] { return weights("quantize_linear", "int8", {}, 0); }},
                    {"fp8-per-tensor", OpExample::real_size, "The same in E4M3FN, with one scale.",
                     [] { return weights("quantize_linear", "float8_e4m3fn", {}, 0); }}},
       .case_of_witness = block_witness<quantize_case>,
       .shared_planners = {"blocks", "rows"}},
      block_decoder<dequantize_of>(
          {.name = "dequantize_linear",
           .summary = "ONNX DequantizeLinear",
           .source = "ONNX 1.24 operator schema, DequantizeLinear 28",
           .family = MachineFamily::ipu,
           .parameters = {{"x", Parameter::tensor, "uint8"}, scale, zero_point, axis, block_size, output},
           .paths = {{Planner::balanced, block_paths(true)}},
           .assumptions =
               {"The arithmetic is in float32 whatever the output type, as in ONNX's reference evaluator."},
           .draw = [](Draw& draw) { return dequantize_case(draw_shape(draw), draw); },
           .laws = {granularity},
           .examples = {{"int8-per-axis", OpExample::real_size, kPerAxis,
                         [] { return weights("dequantize_linear", "int8", {3072}, 0); }},
                        {"uint4-groups", OpExample::real_size, kGroups,
                         [] { return weights("dequantize_linear", "uint4", {768, 24}, 128); }}},
           .case_of_witness = block_witness<dequantize_case>,
           .shared_planners = {"blocks", "rows"}})};
}

}  // namespace exactile
