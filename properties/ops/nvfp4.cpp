#include <cmath>

#include "properties/ops/block_cases.hpp"
#include "properties/ops/families.hpp"
#include "properties/ops/run.hpp"

namespace exactile {
namespace {

Nvfp4Quantize quantize_of(const OpCase& c) {
  return describe_nvfp4_quantize(c.tensor("x"), optional_tensor(c, "tensor_scale"), c.flag("two_level"),
                                 c.integer("axis"));
}

BlockDequantize dequantize_of(const OpCase& c) {
  return describe_nvfp4_dequantize(c.tensor("x"), c.tensor("scale"), optional_tensor(c, "tensor_scale"),
                                   find_format(c.word("to")), c.integer("axis"));
}

BlockOutputs pointers_to(Outputs& out) {
  return {out.at("out").data(), out.at("scale").data(), out.at("tensor_scale").data()};
}

Tensor draw_tensor_scale(Draw& draw) {
  const Code code = draw.coin() ? draw.between(0x39000000, 0x41000000) : draw.between(1, 0x7F7FFFFF);
  return Tensor::of(find_format("float32"), {}, {code});
}

OpCase quantize_case(const BlockShape& shape, Draw& draw) {
  OpCase c{"nvfp4_quantize", {}, {{"axis", std::to_string(shape.blocks.axis)}}};
  const Index levels = draw.between(0, 2);
  if (levels == 1) c.attributes["two_level"] = "false";
  if (levels == 2) c.tensors["tensor_scale"] = draw_tensor_scale(draw);
  c.tensors["x"] = draw_block_values(draw, shape.shape);
  return c;
}

OpCase dequantize_case(const BlockShape& shape, Draw& draw) {
  OpCase c{
      "nvfp4_dequantize", {}, {{"axis", std::to_string(shape.blocks.axis)}, {"to", draw_wide_format(draw)}}};
  if (draw.coin()) c.tensors["tensor_scale"] = draw_tensor_scale(draw);
  Random random(draw.seed());
  const Shape scale_shape = BlockShape{shape.shape, {shape.blocks.axis, kNvfp4Block}}.scale_shape();
  c.tensors["x"] = random_codes(find_format("float4_e2m1fn"), shape.shape, random);
  c.tensors["scale"] = random_codes(find_format("float8_e4m3fn"), scale_shape, random);
  return c;
}

OpCase decoding(const OpCase& c, const Outputs& quantized) {
  return {"nvfp4_dequantize",
          {{"x", quantized.at("out")},
           {"scale", quantized.at("scale")},
           {"tensor_scale", quantized.at("tensor_scale")}},
          {{"axis", c.word("axis")}}};
}

bool decodes_within_half_a_step(const OpModel& model, const OpCase& c) {
  const Nvfp4Quantize op = quantize_of(c);
  const Outputs quantized = model(c);
  const Tensor y = model(decoding(c, quantized)).at("out");
  const double g = value_at(quantized.at("tensor_scale"), 0);
  // Outside this range the float32 factors overflow or lose bits.
  for (Index i = 0; i < y.size() && g > 0x1p-110 && g < 0x1p110; ++i) {
    const double b = value_at(quantized.at("scale"), op.blocking.scale_of(i));
    const bool may_clip = std::isnan(b) || (b == 448 && !op.finds_tensor_scale);
    // The top step, from 4 to 6, is two units.
    if (!may_clip && !(std::abs(value_at(y, i) - value_at(op.x, i)) <= b * g * (1 + 0x1p-18))) return false;
  }
  return true;
}

bool the_found_scale_can_be_given(const OpModel& model, const OpCase& c) {
  const Outputs found = model(c);
  OpCase given = c.with({{"two_level", "true"}});
  given.tensors["tensor_scale"] = found.at("tensor_scale");
  return model(given) == found;
}

OpCase weights_to_quantize() {
  Random random(1);
  return {"nvfp4_quantize",
          {{"x", random_floats(find_format("float32"), weights_shape(), Spread::bell, random)}}};
}

OpCase weights_to_dequantize() {
  const OpCase c = weights_to_quantize();
  return decoding(c, run_native(find_op(c.op), c, {host_machine()}));
}

}  // namespace

std::vector<Op> nvfp4_ops() {
  constexpr const char* kSource = "torchao 0.18, prototype/mx_formats/nvfp4_tensor.py";
  constexpr const char* kMatrix = "A 768 x 3072 weight matrix in blocks of 16, with a tensor scale.";
  const Parameter axis{"axis", Parameter::attribute, "-1"};
  const Parameter tensor_scale{"tensor_scale", Parameter::optional_tensor, "float32"};
  return {
      {.name = "nvfp4_quantize",
       .summary = "To NVFP4, in torchao's order of operations",
       .source = kSource,
       .family = MachineFamily::ipu,
       .parameters = {{"x", Parameter::tensor, "float32"},
                      tensor_scale,
                      {"two_level", Parameter::attribute, "true"},
                      axis},
       .paths = {{Planner::balanced, block_paths(false)}},
       .assumptions = {"The order of operations is torchao's; other producers can differ in the last bit.",
                       "A tensor scale that would be zero is 1, and an element that would be NaN is 0."},
       .draw = [](Draw& draw) { return quantize_case(draw_block_shape(draw, kNvfp4Block), draw); },
       .outputs =
           [](const OpCase& c) {
             const Nvfp4Quantize op = quantize_of(c);
             return Outputs{{"out", Tensor{op.to_element.to, op.x.shape}},
                            {"scale", Tensor{find_format("float8_e4m3fn"), op.scale_shape}},
                            {"tensor_scale", Tensor{op.to_element.from, {}}}};
           },
       .reference = [](const OpCase& c,
                       Outputs& out) { reference::nvfp4_quantize(quantize_of(c), pointers_to(out)); },
       .kernel = [](const Launch& launch, const OpCase& c,
                    Outputs& out) { nvfp4_quantize(launch, quantize_of(c), pointers_to(out)); },
       .plan =
           [](const OpCase& c, Planner, const Machine& machine) {
             return row_plan_json("rows", plan_for(quantize_of(c), machine));
           },
       .laws =
           {{"round-trip",
             "A value decodes to within half the top step, unless a given tensor scale is too small for it.",
             decodes_within_half_a_step},
            {"given-scale", "Giving the tensor scale that was found changes nothing.",
             the_found_scale_can_be_given}},
       .examples = {{"768x3072", OpExample::real_size, kMatrix, weights_to_quantize}},
       .case_of_witness = block_witness<quantize_case>,
       .shared_planners = {"blocks", "rows"},
       .steps_at = scales_are_exact},
      block_decoder<dequantize_of>(
          {.name = "nvfp4_dequantize",
           .summary = "Its decoder",
           .source = kSource,
           .family = MachineFamily::ipu,
           .parameters = {{"x", Parameter::tensor, "float4_e2m1fn"},
                          {"scale", Parameter::tensor, "float8_e4m3fn"},
                          tensor_scale,
                          {"to", Parameter::attribute, "float32"},
                          axis},
           .paths = {{Planner::balanced, block_paths(false)}},
           .assumptions = {"The two scales are multiplied first, as in torchao."},
           .draw = [](Draw& draw) { return dequantize_case(draw_block_shape(draw, kNvfp4Block), draw); },
           .examples = {{"768x3072", OpExample::real_size, kMatrix, weights_to_dequantize}},
           .case_of_witness = block_witness<dequantize_case>,
           .shared_planners = {"blocks", "rows"}})};
}

}  // namespace exactile
