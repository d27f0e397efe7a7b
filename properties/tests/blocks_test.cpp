#include <cfenv>
#include <cmath>

#include "core/tests/support.hpp"
#include "properties/ops/values.hpp"
#include "properties/tests/op_support.hpp"

namespace exactile {
namespace {

using Codes = std::vector<Code>;
using Attributes = std::map<std::string, std::string>;

/// One block's scale, and then its elements.
Codes mx_block(const char* format, const char* rule, std::initializer_list<float> values) {
  const Outputs out = outputs_on_every_engine({"mx_quantize",
                                               {{"x", floats_of({std::ssize(values)}, values)}},
                                               {{"format", format}, {"scale_rule", rule}}});
  Codes codes = codes_of(out.at("out"));
  codes.insert(codes.begin(), out.at("scale").at(0));
  return codes;
}

void expect_refused(const OpCase& c, const char* cause) {
  const Op& op = find_op(c.op);
  EXPECT_THAT([&] { run_reference(op, c); }, IsRefused(cause));
  EXPECT_THAT([&] { run_native(op, c, {host_machine()}); }, IsRefused(cause));
}

TEST(Mx, EachRuleStepsUpAtItsOwnPoint) {
  // E2M1's magnitudes are 0, 0.5, 1, 1.5, 2, 3, 4 and 6.
  EXPECT_EQ(mx_block("mxfp4", "floor", {7.9F, -1}), (Codes{127, 7, 0xA}));
  EXPECT_EQ(mx_block("mxfp4", "ceil", {4, -1}), (Codes{127, 6, 0xA}));
  EXPECT_EQ(mx_block("mxfp4", "ceil", {4.01F, -1}), (Codes{128, 4, 0x9}));
  EXPECT_EQ(mx_block("mxfp4", "rceil", {6}), (Codes{127, 7}));
  EXPECT_EQ(mx_block("mxfp4", "rceil", {6.01F}), (Codes{128, 5}));
  EXPECT_EQ(mx_block("mxfp4", "even", {6.99F}), (Codes{127, 7}));
  EXPECT_EQ(mx_block("mxfp4", "even", {7}), (Codes{128, 6}));
  EXPECT_EQ(mx_block("mxfp8_e4m3", "floor", {511}), (Codes{127, 0x7E}));
  // A float32 logarithm of this would round to 8.
  EXPECT_EQ(mx_block("mxfp8_e4m3", "floor", {255.99998F}), (Codes{126, 0x7E}));
}

TEST(Mx, KeepsToTheEndsOfTheScalesRange) {
  EXPECT_EQ(mx_block("mxfp4", "floor", {0, -0.0F}), (Codes{0, 0, 8}));
  EXPECT_EQ(mx_block("mxfp4", "floor", {0x1p-127F}), (Codes{0, 2}));
  EXPECT_EQ(mx_block("mxint8", "ceil", {0x1p-127F}), (Codes{0, 64}));
  EXPECT_EQ(mx_block("mxint8", "ceil", {0x1.8p-127F}), (Codes{1, 48}));
  EXPECT_EQ(mx_block("mxint8", "ceil", {0x1.fffffep127F, -0x1.fffffep127F}), (Codes{254, 0x7F, 0x80}));
  EXPECT_EQ(mx_block("mxfp8_e5m2", "floor", {1, -INFINITY}), (Codes{255, 0, 0}));
  EXPECT_EQ(mx_block("mxfp8_e4m3", "rceil", {NAN, -1}), (Codes{255, 0, 0}));
}

TEST(Mx, CutsAnyAxisAndAShortLastBlock) {
  const OpCase c{"mx_quantize",
                 {{"x", floats_of({3, 2}, {4, 1, 2, 16, 0.5, 64})}},
                 {{"format", "mxfp4"}, {"axis", "0"}, {"block_size", "2"}}};
  Outputs out = outputs_on_every_engine(c);
  EXPECT_TRUE(out["scale"] == tensor_of("float8_e8m0fnu", {2, 2}, {127, 129, 124, 131}));
  out["scale"].format = find_format("uint8");  // as a .npy file gives it back
  const OpCase back{
      "mx_dequantize", {{"x", out["out"]}, {"scale", out["scale"]}}, {{"axis", "0"}, {"block_size", "2"}}};
  EXPECT_TRUE(on_every_engine(back) == floats_of({3, 2}, {4, 0, 2, 16, 0.5, 64}));
  expect_refused(back.with({{"block_size", "3"}}), "scale must have shape [1, 2], not [2, 2]");
  expect_refused(c.with({{"axis", "2"}}), "axis 2 is outside x");
  expect_refused(c.with({{"block_size", "0"}}), "block_size must be positive");
  expect_refused(c.with({{"round", "up"}}), "round must be");
}

TEST(Nvfp4, ScalesTheTensorAndThenEachBlock) {
  OpCase c{"nvfp4_quantize", {{"x", floats_of({2, 2}, {5376, -896, 12, 5})}}};
  const Outputs out = outputs_on_every_engine(c);
  EXPECT_EQ(value_at(out.at("tensor_scale"), 0), 2);
  EXPECT_EQ(codes_of(out.at("scale")), (Codes{0x7E, 0x38}));  // 448 and 1
  EXPECT_EQ(codes_of(out.at("out")), (Codes{7, 0xA, 7, 4}));
  EXPECT_TRUE(
      on_every_engine(
          {"nvfp4_dequantize",
           {{"x", out.at("out")}, {"scale", out.at("scale")}, {"tensor_scale", out.at("tensor_scale")}}}) ==
      floats_of({2, 2}, {5376, -896, 12, 4}));

  c.tensors["x"] = floats_of({2}, {0, 0});
  EXPECT_EQ(value_at(outputs_on_every_engine(c).at("tensor_scale"), 0), 1);
  c.tensors["x"] = floats_of({2}, {1, INFINITY});
  expect_refused(c, "has no tensor scale");
  c.tensors["tensor_scale"] = floats_of({}, {0});
  expect_refused(c, "positive and finite");
}

TEST(Nvfp4, CountsTheCyclesOfTheReductionToo) {
  const Op& op = find_op("nvfp4_quantize");
  const OpCase c{op.name, {{"x", Tensor::zeros(find_format("float32"), {4096})}}};
  const SimulationReport two = run_simulator(op, c, {default_machine(op)}).report;
  const SimulationReport one =
      run_simulator(op, c.with({{"two_level", "false"}}), {default_machine(op)}).report;
  EXPECT_GT(two.makespan, one.makespan + 6 * 2 * 1024);
  EXPECT_EQ(two.busy_cycles.size(), one.busy_cycles.size());
}

TEST(QuantizeLinear, RoundsBeforeTheZeroPointAndDividesInTheScalesType) {
  OpCase c{"quantize_linear",
           {{"x", floats_of({4}, {1, 3, 1000, NAN})},
            {"scale", floats_of({}, {2})},
            {"zero_point", tensor_of("int8", {}, {1})}}};
  EXPECT_EQ(codes_of(on_every_engine(c)), (Codes{1, 3, 127, 0}));
  c.tensors = {{"x", floats_of({1}, {2049})}, {"scale", tensor_of("float16", {}, {0x3C00})}};
  EXPECT_EQ(on_every_engine(c.with({{"output_dtype", "int16"}})).at(0), 2048);
  EXPECT_EQ(on_every_engine(c.with({{"output_dtype", "int16"}, {"precision", "float32"}})).at(0), 2049);
  EXPECT_EQ(on_every_engine(c.with({{"output_dtype", "float8_e4m3fn"}})).at(0), 0x7E);
  EXPECT_EQ(on_every_engine(c.with({{"output_dtype", "float8_e4m3fn"}, {"saturate", "false"}})).at(0), 0x7F);
}

TEST(QuantizeLinear, TakesTheGranularityFromTheScalesShape) {
  OpCase c{"quantize_linear",
           {{"x", floats_of({2, 3}, {12, 12, 12, 24, 24, 24})}, {"scale", floats_of({3}, {1, 2, 3})}}};
  EXPECT_EQ(codes_of(on_every_engine(c)), (Codes{12, 6, 4, 24, 12, 8}));
  expect_refused(c.with({{"axis", "0"}}), "have shape [2] for axis 0");
  c.tensors["scale"] = floats_of({2}, {2, 3});
  EXPECT_EQ(codes_of(on_every_engine(c.with({{"axis", "0"}}))), (Codes{6, 6, 6, 8, 8, 8}));
  c.tensors["scale"] = floats_of({2, 2}, {1, 2, 3, 4});
  EXPECT_EQ(codes_of(on_every_engine(c.with({{"block_size", "2"}}))), (Codes{12, 12, 6, 8, 8, 6}));
  c.tensors["zero_point"] = tensor_of("int8", {1}, {0});
  expect_refused(c.with({{"block_size", "2"}}), "zero_point must have the shape of scale");
  expect_refused(c.with({{"output_dtype", "int4"}}), "must be int4, not int8");
}

TEST(Blocks, IgnoreTheCallersRoundingMode) {
  for (const char* name : {"mx_quantize", "nvfp4_quantize", "nvfp4_dequantize", "quantize_linear"}) {
    RandomDraw draw(1);
    for (int i = 0; i < 30; ++i) {
      const OpCase c = find_op(name).draw(draw).with({{"two_level", "true"}});
      if (c.op == "nvfp4_quantize" && !c.tensors.contains("tensor_scale")) continue;
      std::fesetround(FE_UPWARD);
      on_every_engine(c);
      std::fesetround(FE_TONEAREST);
    }
  }
}

}  // namespace
}  // namespace exactile
