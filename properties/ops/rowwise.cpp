#include <cmath>

#include "properties/ops/families.hpp"
#include "properties/ops/plan_json.hpp"
#include "properties/ops/values.hpp"
#include "reference/ops/ops.hpp"

namespace exactile {
namespace {

using Attributes = std::map<std::string, std::string>;

Quantize quantize_of(const OpCase& c) {
  return describe_quantize(c.tensor("x"), c.choice<RowLayout>("layout"), c.choice<RowProfile>("profile"));
}

Dequantize dequantize_of(const OpCase& c) {
  const auto profile = c.choice<RowProfile>("profile");
  require(profile == RowProfile::glow || !c.attributes.contains("fused") || c.flag("fused"),
          "profile pytorch always decodes fused");
  return describe_dequantize(c.tensor("x"), c.choice<RowLayout>("layout"), profile, c.flag("fused"));
}

Relayout relayout_of(const OpCase& c) {
  return describe_relayout(c.tensor("x"), c.choice<RowLayout>("from"), c.choice<RowLayout>("to"));
}

Outputs fused_output(const FusedRows& op, RowLayout layout) {
  return {{"out", Tensor{find_format("uint8"), {op.rows, row_bytes(layout, op.columns)}}}};
}

Steps fused_steps(const FusedRows& op, RowLayout layout, Index index) {
  if (index % row_bytes(layout, op.columns) >= code_bytes(layout, op.columns)) return Steps::none;
  return has_nibbles(layout) ? Steps::nibbles : Steps::whole;
}

Shape draw_shape(Draw& draw, RowLayout layout) {
  const Index rows = draw.between(0, draw.one_of({4, 150}));
  return {rows, draw.between(1, rows > 20 ? 6 : 70) * (has_nibbles(layout) ? 2 : 1)};
}

Attributes draw_layout_and_profile(Draw& draw) {
  if (draw.coin())
    return {{"layout", draw.one_of({"uint8_fused", "uint4_fused_fp16"})}, {"profile", "pytorch"}};
  return {{"layout", name_of(draw.one_of(all_of_enum<RowLayout>()))}};
}

/// Rows that are flat, narrow, far from zero, tiny or huge, where scale and offset go wrong.
Tensor hard_rows(const Shape& shape, Spread spread, Random& random) {
  Tensor x = random_floats(find_format("float32"), shape, spread, random);
  for (Index first = 0; first < x.size() && spread <= Spread::ties; first += shape[1]) {
    const Index kind = random.between(0, 7);
    const Code base = x.at(first);
    const Code exponent_shift = static_cast<Code>(random.between(-45, 25)) << 23;
    for (Index i = first; i < first + shape[1]; ++i) {
      if (kind < 2) x.set(i, base + random.next() % (kind == 0 ? 1 : 5000));
      if (kind == 2) x.set(i, random.next() % 2 == 0 ? x.at(i) & 0x7FFFFFFF : x.at(i) & 0x80000000);
      if ((kind == 3 || kind == 4) && (x.at(i) & 0x7FFFFFFF) != 0) x.set(i, x.at(i) + exponent_shift);
    }
  }
  return x;
}

Tensor fused_rows(RowLayout layout, const Shape& shape, Spread spread, std::uint64_t seed) {
  Random random(seed);
  const Index width = row_bytes(layout, shape[1]);
  Tensor x = random_codes(find_format("uint8"), {shape[0], width}, random);
  const Tensor trailers = random_floats(find_format(has_half_scale(layout) ? "float16" : "float32"),
                                        {shape[0], 2}, spread, random);
  const Index trailer_bytes = row_bytes(layout, 0);
  for (Index r = 0; r < shape[0]; ++r)
    std::copy_n(&trailers.bytes[r * trailer_bytes], trailer_bytes, &x.bytes[(r + 1) * width - trailer_bytes]);
  return x;
}

Tensor draw_fused_rows(Draw& draw, RowLayout layout) {
  const Shape shape = draw_shape(draw, layout);
  const auto spread = static_cast<Spread>(draw.between(0, 3));
  return fused_rows(layout, shape, spread, draw.seed());
}

OpCase draw_quantize(Draw& draw) {
  OpCase c{"rowwise_quantize", {}, draw_layout_and_profile(draw)};
  const Shape shape = draw_shape(draw, c.choice<RowLayout>("layout"));
  const auto spread = static_cast<Spread>(draw.between(0, 12) / 4);
  Random random(draw.seed());
  c.tensors["x"] = hard_rows(shape, spread, random);
  return c;
}

OpCase draw_dequantize(Draw& draw) {
  OpCase c{"rowwise_dequantize", {}, draw_layout_and_profile(draw)};
  // Subjects and packs are told the default of whatever is left out, and PyTorch's is not the op's.
  c.attributes["fused"] =
      draw.coin() || c.choice<RowProfile>("profile") == RowProfile::pytorch ? "true" : "false";
  c.tensors["x"] = draw_fused_rows(draw, c.choice<RowLayout>("layout"));
  return c;
}

OpCase draw_relayout(Draw& draw) {
  std::vector<std::pair<RowLayout, RowLayout>> pairs;
  for (const RowLayout from : all_of_enum<RowLayout>()) {
    for (const RowLayout to : all_of_enum<RowLayout>()) {
      if (glow_converts(from, to)) pairs.emplace_back(from, to);
    }
  }
  const auto [from, to] = draw.one_of(pairs);
  return {"rowwise_convert",
          {{"x", draw_fused_rows(draw, from)}},
          {{"from", name_of(from)}, {"to", name_of(to)}}};
}

Tensor run(const OpModel& model, const char* op, const Tensor& x, const Attributes& attributes) {
  return model({op, {{"x", x}}, attributes}).at("out");
}

bool glow_decodes_within_half_a_step(const OpModel& model, const OpCase& c) {
  const Tensor& x = c.tensor("x");
  const bool nibbles = has_nibbles(c.choice<RowLayout>("layout"));
  const Attributes layout = {{"layout", nibbles ? "uint4_fused" : "uint8_fused"}};
  const Tensor y = run(model, "rowwise_dequantize", run(model, "rowwise_quantize", x, layout), layout);
  for (Index first = 0; first < x.size(); first += x.shape[1]) {
    double low = value_at(x, first);
    double high = low;
    for (Index i = first; i < first + x.shape[1]; ++i) {
      low = std::min(low, value_at(x, i));
      high = std::max(high, value_at(x, i));
    }
    const double bound = (high - low) / (nibbles ? 30 : 510) + 0x1p-20 * std::max(-low, high) + 1e-10;
    for (Index i = first; i < first + x.shape[1] && high - low < 0x1p127; ++i) {
      if (std::isfinite(value_at(y, i)) && std::abs(value_at(y, i) - value_at(x, i)) > bound) return false;
    }
  }
  return true;
}

bool half_layout_is_the_narrowed_one(const OpModel& model, const OpCase& c) {
  const Tensor wide = run(model, "rowwise_quantize", c.tensor("x"), {{"layout", "uint8_fused"}});
  return run(model, "rowwise_convert", wide, {{"from", "uint8_fused"}, {"to", "uint8_fused_fp16"}}) ==
         run(model, "rowwise_quantize", c.tensor("x"), {{"layout", "uint8_fused_fp16"}});
}

bool half_scales_cannot_fuse(const OpModel& model, const OpCase& c) {
  if (!has_half_scale(c.choice<RowLayout>("layout"))) return true;
  return model(c.with({{"profile", "glow"}, {"fused", "true"}})) ==
         model(c.with({{"profile", "glow"}, {"fused", "false"}}));
}

bool widening_keeps_the_values(const OpModel& model, const OpCase& c) {
  if (has_half_scale(c.choice<RowLayout>("to"))) return true;
  return run(model, "rowwise_dequantize", model(c).at("out"), {{"layout", c.word("to")}}) ==
         run(model, "rowwise_dequantize", c.tensor("x"), {{"layout", c.word("from")}});
}

bool two_widenings_are_one(const OpModel& model, const OpCase& c) {
  if (c.choice<RowLayout>("to") != RowLayout::uint4_fused) return true;
  return run(model, "rowwise_convert", model(c).at("out"),
             {{"from", "uint4_fused"}, {"to", "uint8_fused"}}) ==
         model(c.with({{"to", "uint8_fused"}})).at("out");
}

constexpr const char* kTable = "An embedding table of 16384 rows of 128.";

template <RowLayout kLayout>
OpCase table_to_quantize() {
  Random random(1);
  return {"rowwise_quantize",
          {{"x", random_floats(find_format("float32"), {16384, 128}, Spread::bell, random)}},
          {{"layout", name_of(kLayout)}, {"profile", "pytorch"}}};
}

template <RowLayout kLayout>
OpCase table_to_dequantize() {
  return {"rowwise_dequantize",
          {{"x", fused_rows(kLayout, {16384, 128}, Spread::bell, 1)}},
          {{"layout", name_of(kLayout)}, {"profile", "pytorch"}, {"fused", "true"}}};
}

}  // namespace

std::vector<Op> rowwise_ops() {
  using enum RowLayout;
  const Parameter layout{"layout", Parameter::attribute};
  const Parameter profile{"profile", Parameter::attribute, "glow"};
  return {
      {.name = "rowwise_quantize",
       .summary = "Glow's and PyTorch's row-wise quantizers",
       .source = "pytorch/glow@05dd99b, and PyTorch 2.10.0 as run on x86-64",
       .family = MachineFamily::ipu,
       .parameters = {{"x", Parameter::tensor, "float32"}, layout, profile},
       .paths = {{Planner::balanced, row_paths()}},
       .assumptions =
           {"Of +0 and -0 the first is the minimum, as in Glow; in PyTorch that depends on the vector width.",
            "Where a row's range overflows float32, a code that C++ leaves undefined is 0, as seen on "
            "x86-64."},
       .draw = draw_quantize,
       .outputs = [](const OpCase& c) { return fused_output(quantize_of(c), c.choice<RowLayout>("layout")); },
       .reference = [](const OpCase& c,
                       Outputs& out) { reference::quantize(quantize_of(c), out.at("out").data()); },
       .kernel = [](const Launch& launch, const OpCase& c,
                    Outputs& out) { quantize(launch, quantize_of(c), out.at("out").data()); },
       .plan =
           [](const OpCase& c, Planner, const Machine& machine) {
             const Quantize op = quantize_of(c);
             return row_plan_json("rows", op.rows, {4 * op.columns, row_bytes(op.layout, op.columns)},
                                  machine);
           },
       .laws = {{"round-trip", "With a float32 scale, Glow decodes to within half a step.",
                 glow_decodes_within_half_a_step},
                {"half-layout",
                 "Quantizing and then narrowing the scale equals quantizing with a half scale.",
                 half_layout_is_the_narrowed_one}},
       .examples = {{"8-bit-table", OpExample::real_size, kTable, table_to_quantize<uint8_fused>},
                    {"4-bit-table", OpExample::real_size, kTable, table_to_quantize<uint4_fused_fp16>}},
       .shared_planners = {"rows"},
       .steps_at =
           [](const OpCase& c, const std::string&, Index index) {
             return fused_steps(quantize_of(c), c.choice<RowLayout>("layout"), index);
           }},
      {.name = "rowwise_dequantize",
       .summary = "Their decoders",
       .source = "pytorch/glow@05dd99b, and PyTorch 2.10.0 as run on x86-64",
       .family = MachineFamily::ipu,
       .parameters =
           {{"x", Parameter::tensor, "uint8"}, layout, profile, {"fused", Parameter::attribute, "false"}},
       .paths = {{Planner::balanced, row_paths()}},
       .draw = draw_dequantize,
       .outputs =
           [](const OpCase& c) {
             const Dequantize op = dequantize_of(c);
             return Outputs{{"out", Tensor{find_format("float32"), {op.rows, op.columns}}}};
           },
       .reference = [](const OpCase& c,
                       Outputs& out) { reference::dequantize(dequantize_of(c), out.at("out").data()); },
       .kernel = [](const Launch& launch, const OpCase& c,
                    Outputs& out) { dequantize(launch, dequantize_of(c), out.at("out").data()); },
       .plan =
           [](const OpCase& c, Planner, const Machine& machine) {
             const Dequantize op = dequantize_of(c);
             return row_plan_json("rows", op.rows, {row_bytes(op.layout, op.columns), 4 * op.columns},
                                  machine);
           },
       .laws = {{"half-scale", "With a half scale the product is exact, so fusing changes nothing.",
                 half_scales_cannot_fuse}},
       .examples = {{"8-bit-table", OpExample::real_size, kTable, table_to_dequantize<uint8_fused>},
                    {"4-bit-table", OpExample::real_size, kTable, table_to_dequantize<uint4_fused_fp16>}},
       .shared_planners = {"rows"}},
      {.name = "rowwise_convert",
       .summary = "Glow's five conversions between fused layouts",
       .source = "pytorch/glow@05dd99b, lib/Base/Tensor.cpp",
       .family = MachineFamily::ipu,
       .parameters = {{"x", Parameter::tensor, "uint8"},
                      {"from", Parameter::attribute},
                      {"to", Parameter::attribute}},
       .paths = {{Planner::balanced, row_paths()}},
       .draw = draw_relayout,
       .outputs = [](const OpCase& c) { return fused_output(relayout_of(c), c.choice<RowLayout>("to")); },
       .reference = [](const OpCase& c,
                       Outputs& out) { reference::relayout(relayout_of(c), out.at("out").data()); },
       .kernel = [](const Launch& launch, const OpCase& c,
                    Outputs& out) { relayout(launch, relayout_of(c), out.at("out").data()); },
       .plan =
           [](const OpCase& c, Planner, const Machine& machine) {
             const Relayout op = relayout_of(c);
             return row_plan_json("rows", op.rows,
                                  {row_bytes(op.layout, op.columns), row_bytes(op.to, op.columns)}, machine);
           },
       .laws = {{"same-values", "A widening leaves every decoded value as it was.",
                 widening_keeps_the_values},
                {"composes", "Widening the scale and then the codes equals widening both.",
                 two_widenings_are_one}},
       .examples = {{"4-bit-table", OpExample::real_size, kTable,
                     [] {
                       return OpCase{"rowwise_convert",
                                     {{"x", fused_rows(uint4_fused_fp16, {16384, 128}, Spread::bell, 1)}},
                                     {{"from", "uint4_fused_fp16"}, {"to", "uint8_fused"}}};
                     }}},
       .shared_planners = {"rows"},
       .steps_at = [](const OpCase& c, const std::string&,
                      Index index) { return fused_steps(relayout_of(c), c.choice<RowLayout>("to"), index); }},
  };
}

}  // namespace exactile
