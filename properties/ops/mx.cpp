#include <cmath>

#include "properties/ops/block_cases.hpp"
#include "properties/ops/families.hpp"

namespace exactile {
namespace {

BlockAxis blocks_of(const OpCase& c) { return {c.integer("axis"), c.integer("block_size")}; }

MxQuantize quantize_of(const OpCase& c) {
  return describe_mx_quantize(c.tensor("x"), c.choice<MxFormat>("format"), c.choice<ScaleRule>("scale_rule"),
                              blocks_of(c), c.choice<Rounding>("round"));
}

BlockDequantize dequantize_of(const OpCase& c) {
  return describe_mx_dequantize(c.tensor("x"), c.tensor("scale"), find_format(c.word("to")), blocks_of(c));
}

BlockOutputs pointers_to(Outputs& out) { return {out.at("out").data(), out.at("scale").data()}; }

BlockShape draw_shape(Draw& draw) {
  return draw_block_shape(draw, draw.coin() ? kMxBlock : draw.between(1, 70));
}

OpCase quantize_case(const BlockShape& shape, Draw& draw) {
  OpCase c{"mx_quantize", {}, shape.attributes()};
  c.attributes["format"] = name_of(draw.one_of(all_of_enum<MxFormat>()));
  c.attributes["scale_rule"] = name_of(draw.one_of(all_of_enum<ScaleRule>()));
  c.attributes["round"] = draw.one_of({"nearest-even", "nearest-even", "nearest-away", "toward-zero"});
  c.tensors["x"] = draw_block_values(draw, shape.shape);
  return c;
}

OpCase dequantize_case(const BlockShape& shape, Draw& draw) {
  OpCase c{"mx_dequantize", {}, shape.attributes()};
  c.attributes["to"] = draw_wide_format(draw);
  const Format& element = element_of(draw.one_of(all_of_enum<MxFormat>())).format;
  Random random(draw.seed());
  c.tensors = {{"x", random_codes(element, shape.shape, random)},
               {"scale", random_codes(find_format("float8_e8m0fnu"), shape.scale_shape(), random)}};
  return c;
}

Tensor decoded(const OpModel& model, const OpCase& c, const Outputs& quantized) {
  return model({"mx_dequantize",
                {{"x", quantized.at("out")}, {"scale", quantized.at("scale")}},
                {{"axis", c.word("axis")}, {"block_size", c.word("block_size")}}})
      .at("out");
}

bool decodes_within_a_step(const OpModel& model, const OpCase& c) {
  const MxQuantize op = quantize_of(c);
  const MxElement& element = element_of(op.format);
  const Outputs quantized = model(c);
  const Tensor y = decoded(model, c, quantized);
  const double top_step = std::ldexp(1, element.max_exponent - element.precision_bits);
  const double largest =
      std::ldexp(2, element.max_exponent) - top_step * (op.format == MxFormat::mxfp8_e4m3 ? 2 : 1);
  const double error = op.to_element.policy.rounding == Rounding::toward_zero ? top_step : top_step / 2;
  for (Index i = 0; i < y.size(); ++i) {
    const double scale = value_at(quantized.at("scale"), op.blocking.scale_of(i));
    const double x = value_at(op.x, i);
    if (std::isnan(scale) != std::isnan(value_at(y, i)) || (!std::isfinite(x) && !std::isnan(scale)))
      return false;
    if (std::isnan(scale) || std::abs(x) >= 0x1p127) continue;
    const bool may_clip = op.rule == ScaleRule::floor || op.rule == ScaleRule::even;
    const double clipped = may_clip ? std::min(std::abs(x) - largest * scale, 2 * top_step * scale) : 0;
    if (std::abs(value_at(y, i) - x) > std::max(error * scale, clipped)) return false;
  }
  return true;
}

bool quantizing_again_changes_nothing(const OpModel& model, const OpCase& c) {
  // MXINT8's -2 lies in the binade above its largest value, and so asks for the next scale.
  if (c.choice<MxFormat>("format") == MxFormat::mxint8) return true;
  OpCase again = c.with({{"scale_rule", "floor"}});
  const Outputs first = model(again);
  again.tensors["x"] = decoded(model, c, first);
  return model(again) == first;
}

bool doubling_moves_only_the_scales(const OpModel& model, const OpCase& c) {
  OpCase doubled = c;
  Tensor& x = doubled.tensors["x"];
  const Code one_binade = Code{1} << x.format.mantissa_bits;
  for (Index i = 0; i < x.size(); ++i) {
    const Code magnitude = x.at(i) & x.format.magnitude_mask();
    if (magnitude + one_binade > x.format.largest_code()) return true;
    x.set(i, x.at(i) + std::min(magnitude, one_binade));
  }
  const Outputs before = model(c);
  const Outputs after = model(doubled);
  const Blocking<Index> blocking = quantize_of(c).blocking;
  for (Index i = 0; i < x.size(); ++i) {
    const Code scale = before.at("scale").at(blocking.scale_of(i));
    // At the ends of its range the scale is clamped, or comes from a subnormal product.
    if (scale < 3 || scale > 0xFD) continue;
    if (after.at("scale").at(blocking.scale_of(i)) != scale + 1 ||
        after.at("out").at(i) != before.at("out").at(i))
      return false;
  }
  return true;
}

template <MxFormat kFormat>
OpCase weights_to_quantize() {
  Random random(1);
  return {"mx_quantize",
          {{"x", random_floats(find_format("float32"), weights_shape(), Spread::bell, random)}},
          {{"format", name_of(kFormat)}}};
}

template <MxFormat kFormat>
OpCase weights_to_dequantize() {
  Random random(1);
  const Shape scale_shape = BlockShape{weights_shape(), {-1, kMxBlock}}.scale_shape();
  std::vector<Code> scales(element_count(scale_shape));
  for (Code& scale : scales) scale = random.between(115, 125);
  return {"mx_dequantize",
          {{"x", random_codes(element_of(kFormat).format, weights_shape(), random)},
           {"scale", Tensor::of(find_format("float8_e8m0fnu"), scale_shape, scales)}}};
}

}  // namespace

std::vector<Op> mx_ops() {
  using enum MxFormat;
  constexpr const char* kSource =
      "The OCP microscaling formats, as gfloat 0.5.2 and torchao 0.18 implement them";
  constexpr const char* kMatrix = "A 768 x 3072 weight matrix in blocks of 32.";
  const Parameter axis{"axis", Parameter::attribute, "-1"};
  const Parameter block_size{"block_size", Parameter::attribute, std::to_string(kMxBlock)};
  return {
      {.name = "mx_quantize",
       .summary = "To the microscaling formats MXFP8, MXFP6, MXFP4 and MXINT8",
       .source = kSource,
       .family = MachineFamily::ipu,
       .parameters = {{"x", Parameter::tensor, "float32"},
                      {"format", Parameter::attribute},
                      {"scale_rule", Parameter::attribute, "floor"},
                      {"round", Parameter::attribute, "nearest-even"},
                      axis,
                      block_size},
       .paths = {{Planner::balanced, block_paths(false)}},
       .assumptions = {"A block with a NaN or an infinity has a NaN scale and zero elements."},
       .draw = [](Draw& draw) { return quantize_case(draw_shape(draw), draw); },
       .outputs =
           [](const OpCase& c) {
             const MxQuantize op = quantize_of(c);
             return Outputs{{"out", Tensor{op.to_element.to, op.x.shape}},
                            {"scale", Tensor{find_format("float8_e8m0fnu"), op.scale_shape}}};
           },
       .reference = [](const OpCase& c,
                       Outputs& out) { reference::mx_quantize(quantize_of(c), pointers_to(out)); },
       .kernel = [](const Launch& launch, const OpCase& c,
                    Outputs& out) { mx_quantize(launch, quantize_of(c), pointers_to(out)); },
       .plan =
           [](const OpCase& c, Planner, const Machine& machine) {
             return row_plan_json("rows", plan_for(quantize_of(c), machine));
           },
       .laws =
           {{"round-trip",
             "A value decodes to within the rounding of the top binade, and only floor and even can clip it.",
             decodes_within_a_step},
            {"idempotent", "Under the floor rule, quantizing the decoded floats gives the same codes.",
             quantizing_again_changes_nothing},
            {"doubling", "Doubling the tensor doubles the scales and leaves the elements alone.",
             doubling_moves_only_the_scales}},
       .examples = {{"mxfp8", OpExample::real_size, kMatrix, weights_to_quantize<mxfp8_e4m3>},
                    {"mxfp4", OpExample::real_size, kMatrix, weights_to_quantize<mxfp4>}},
       .case_of_witness = block_witness<quantize_case>,
       .shared_planners = {"blocks", "rows"},
       .steps_at = scales_are_exact},
      block_decoder<dequantize_of>(
          {.name = "mx_dequantize",
           .summary = "Their decoder",
           .source = kSource,
           .family = MachineFamily::ipu,
           .parameters = {{"x", Parameter::tensor, "float8_e4m3fn"},
                          {"scale", Parameter::tensor, "float8_e8m0fnu"},
                          {"to", Parameter::attribute, "float32"},
                          axis,
                          block_size},
           .paths = {{Planner::balanced, block_paths(false)}},
           .assumptions = {"A NaN scale makes its whole block NaN."},
           .draw = [](Draw& draw) { return dequantize_case(draw_shape(draw), draw); },
           .examples = {{"mxfp8", OpExample::real_size, kMatrix, weights_to_dequantize<mxfp8_e4m3>},
                        {"mxfp4", OpExample::real_size, kMatrix, weights_to_dequantize<mxfp4>}},
           .case_of_witness = block_witness<dequantize_case>,
           .shared_planners = {"blocks", "rows"}})};
}

}  // namespace exactile
