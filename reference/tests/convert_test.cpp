#include "reference/convert.hpp"

#include <cmath>

#include "core/tests/support.hpp"

namespace exactile {
namespace {

using enum Rounding;

Code bits(float x) { return std::bit_cast<std::uint32_t>(x); }
Code bits(double x) { return std::bit_cast<Code>(x); }
Code result(const Conversion& conversion, Code input, std::uint32_t random = 0) {
  return reference::convert(conversion, input, random).code;
}
Code from_float(const char* to, float x, const char* profile = "", bool saturate = false) {
  return result(make_conversion("float32", to, {}, saturate, profile), bits(x));
}

TEST(Reference, JudgesOverflowAfterRounding) {
  EXPECT_EQ(from_float("e4m3fn", 464), 0x7E);
  EXPECT_EQ(from_float("e4m3fn", std::nextafter(464.0F, 500.0F)), 0x7F);
  EXPECT_EQ(from_float("e4m3fnuz", 248), 0x80);
  EXPECT_EQ(from_float("e5m2", 61440), 0x7C);
  EXPECT_EQ(from_float("e2m1fn", -INFINITY), 0xF);
  EXPECT_EQ(from_float("e5m2", -INFINITY, "", true), 0xFB);
  EXPECT_EQ(from_float("quarter_f143", INFINITY, "", true), 0x80);
  EXPECT_EQ(from_float("quarter_f143", -1e9, "", true), 0xFF);
  EXPECT_EQ(result(make_conversion("float32", "e5m2", odd), bits(1e9F)), 0x7B);
  EXPECT_EQ(result(make_conversion("float32", "e4m3fn", up), bits(-1e9F)), 0xFE);
  EXPECT_EQ(result(make_conversion("float32", "e4m3fn", up), bits(449.0F)), 0x7F);
}

TEST(Reference, RoundsOnceFromWideSources) {
  EXPECT_EQ(result(make_conversion("float64", "e4m3fn"), bits(1 + 0x1p-4 + 0x1p-40)), 0x39);
  EXPECT_EQ(result(make_conversion("int64", "float32"), (Code{1} << 60) + (Code{1} << 36) + 1),
            bits(0x1p60F + 0x1p37F));
}

TEST(Reference, LeavesSomeInputsUnspecified) {
  EXPECT_FALSE(reference::convert(make_conversion("float32", "e2m1fn"), bits(NAN)).specified);
  EXPECT_FALSE(reference::convert(make_conversion("float32", "e8m0fnu"), bits(0.0F)).specified);
  EXPECT_FALSE(reference::convert(make_conversion("float32", "e8m0fnu"), bits(-1.0F)).specified);
  EXPECT_FALSE(
      reference::convert(make_conversion("float32", "int32", {}, false, "glow"), bits(0x1p31F)).specified);
  EXPECT_EQ(reference::convert(make_conversion("float32", "e8m0fnu"), 1), reference::Outcome{0});
  EXPECT_EQ(reference::convert(make_conversion("float32", "int8"), bits(NAN)), reference::Outcome{0});
}

TEST(Reference, AddsTheRandomBitsAndTruncates) {
  const Conversion conversion(
      {.from = find_format("float32"), .to = find_format("int8"), .rounding = stochastic, .random_bits = 2});
  EXPECT_EQ(result(conversion, bits(-2.25F), 2), 0xFE);
  EXPECT_EQ(result(conversion, bits(-2.25F), 3), 0xFD);
  EXPECT_EQ(result(conversion, bits(2.2F), 3), 2);
}

TEST(Reference, HybridRoundingMovesRepresentableValuesOnlyFromFloat32) {
  EXPECT_EQ(reference::decimal(find_format("hifloat8"),
                               result(make_conversion("float32", "hifloat8", hybrid), bits(16.0F))),
            "20");
  const Conversion from_half = make_conversion("float16", "hifloat8", hybrid);
  EXPECT_EQ(result(from_half, 0x4C00), 0x40);  // 16
  EXPECT_EQ(result(from_half, 0x4C40), 0x41);  // a quarter of the way, threshold 1
  EXPECT_EQ(result(from_half, 0x4C81), 0x40);  // half of the way, threshold 3
  EXPECT_EQ(result(from_half, 0x0001), 0x00);  // 2^-24
}

TEST(Profiles, DifferWhereTheirLibrariesDo) {
  struct Example {
    const char* profile;
    const char* from;
    const char* to;
    Code input;
    Code output;
  };
  const std::vector<Example> examples = {{"ml_dtypes", "f32", "e5m2", 0xFF800001, 0xFE},
                                         {"ml_dtypes", "f32", "e2m1fn", 0x7FC00000, 0x8},
                                         {"ml_dtypes", "f32", "e8m0fnu", 0, 0xFF},
                                         {"ml_dtypes", "f32", "e8m0fnu", 0xBF800000, 0xFF},
                                         {"pytorch", "f32", "e5m2", 0x7FC00000, 0x7F},
                                         {"pytorch", "f32", "e8m0fnu", 0, 0},
                                         {"pytorch", "f32", "e8m0fnu", 0xBF800000, 0x7F},
                                         {"pytorch", "f32", "e4m3fn", 0x7F800000, 0x7F},
                                         {"onnx-19", "f32", "e4m3fnuz", 0x7F800000, 0x80},
                                         {"onnx-19", "f32", "e4m3fnuz", 0x7F000000, 0x7F},
                                         {"onnx-19", "f32", "e5m2", 0xFF800000, 0xFB},
                                         {"onnx-19", "int32", "int8", 200, 200},
                                         {"onnx-24", "f32", "e4m3fnuz", 0xFF800000, 0xFF},
                                         {"onnx-24", "f32", "e2m1fn", 0xFFC00000, 0x7},
                                         {"onnx-24", "f32", "e8m0fnu", 0x3F800001, 0x80},
                                         {"onnx-24", "f32", "e8m0fnu", 0x7F800000, 0xFE},
                                         {"onnx-19-nosaturate", "f32", "e5m2", 0x7F000000, 0x7C},
                                         {"onnx-24-nosaturate", "f32", "e8m0fnu", 1, 0xFF},
                                         {"onnx-24-nosaturate", "f32", "e8m0fnu", 0x7F000000, 0xFE},
                                         {"onnx-24-nosaturate", "f32", "e8m0fnu", 0x7F000001, 0xFF},
                                         {"cuda-satfinite", "f32", "e4m3fn", 0xFF800000, 0xFE},
                                         {"cuda-satfinite", "f32", "e3m2fn", 0xFFC00000, 0x1F},
                                         {"glow", "f32", "bf16", 0x3F80FFFF, 0x3F80},
                                         {"glow", "f32", "bf16", 0xFF800001, 0x7FC0},
                                         {"glow", "f32", "bf16", 0x7FA00000, 0x7FA0},
                                         {"glow", "f32", "f16", 0xFFA12345, 0xFE00},
                                         {"glow", "f16", "f32", 0x7C01, 0x7FC02000},
                                         {"glow", "bf16", "f32", 0xFF81, 0xFF810000},
                                         {"glow", "int64", "int32", 0x100000005, 5},
                                         {"glow", "f32", "int64", 0xC02CCCCD, 0xFFFFFFFFFFFFFFFE},
                                         {"poplar-device", "f32", "f143", 0x41081000, 0x59},
                                         {"poplar-device", "f32", "f16", 0x7F000000, 0x7BFF},
                                         {"poplar-device-nanoo", "f32", "f152", 0x7F000000, 0x80},
                                         {"poplar-host", "f32", "f143", 0x80000000, 0}};
  for (const auto& [profile, from, to, input, output] : examples) {
    const Conversion conversion = make_conversion(from, to, {}, false, profile);
    EXPECT_EQ(reference::convert(conversion, input), reference::Outcome{output})
        << conversion.id() << " " << std::hex << input;
  }
  EXPECT_EQ(from_float("e5m2", -NAN, "ascend", true), 0);
}

TEST(Reference, HoldsExactlyAgreesWithRoundingEveryCode) {
  for (const Format& from : all_formats()) {
    for (const Format& to : from.bits <= 16 ? all_formats() : std::vector<Format>{}) {
      const Cast there = default_cast(from, to);
      const Cast widen_input = default_cast(from, find_format("float64"));
      const Cast widen_output = default_cast(to, find_format("float64"));
      bool exact = true;
      for (Code code = 0; code <= from.mask() && exact; ++code) {
        const auto x = std::bit_cast<double>(reference::convert(widen_input, code).code);
        exact = !std::isfinite(x) ||
                x == std::bit_cast<double>(
                         reference::convert(widen_output, reference::convert(there, code).code).code);
      }
      EXPECT_EQ(holds_exactly(from, to), exact) << from.name << " to " << to.name;
    }
  }
}

TEST(Reference, PrintsValuesInDecimal) {
  EXPECT_EQ(reference::decimal(find_format("float32"), 0x3F818000), "1.01171875");
  EXPECT_EQ(reference::decimal(find_format("e4m3fn"), 0x81), "-0.001953125");
  EXPECT_EQ(reference::decimal(find_format("e5m2"), 0x7B), "57344");
  EXPECT_EQ(reference::decimal(find_format("float64"), 1), "4.9406564584124654...e-324");
  EXPECT_EQ(reference::decimal(find_format("int64"), Code{1} << 63), "-9223372036854775808");
}

TEST_F(UpstreamVectors, QuarterEncodingIsReproduced) {
  const auto table = rows("ipu/quarter_encode.csv");
  ASSERT_EQ(table.size(), 228);
  for (const auto& row : table) {
    const Format to = find_format(row[0]).scaled(std::stoi(row[1]));
    for (const char* profile : {"", "poplar-host"}) {
      EXPECT_EQ(result(Conversion({find_format("float32"), to, {}, row[2] == "0", profile}), hex(row[3])),
                hex(row[5]))
          << row[3];
    }
  }
}

TEST_F(UpstreamVectors, QuarterDecodingIsReproduced) {
  const auto table = rows("ipu/quarter_decode.csv");
  ASSERT_EQ(table.size(), 256);
  for (const auto& row : table) {
    EXPECT_EQ(result(make_conversion("f143", "float64"), hex(row[0])), bits(std::stod(row[1]))) << row[0];
    EXPECT_EQ(result(make_conversion("f152", "float64"), hex(row[0])), bits(std::stod(row[2]))) << row[0];
  }
}

TEST_F(UpstreamVectors, HiFloat8IsReproduced) {
  const auto values = rows("ascend/hifloat8_values.csv");
  ASSERT_EQ(values.size(), 256);
  for (const auto& row : values)
    EXPECT_EQ(result(make_conversion("hifloat8", "float32"), hex(row.front())), hex(row.back())) << row[0];

  const auto table = rows("ascend/hifloat8_from_f32.csv");
  ASSERT_EQ(table.size(), 1682);
  for (int column = 0; column < 4; ++column) {
    const Conversion conversion =
        make_conversion("float32", "hifloat8", column < 2 ? nearest_away : hybrid, column % 2 == 1, "ascend");
    for (const auto& row : table)
      EXPECT_EQ(result(conversion, hex(row[0])), hex(row[1 + column])) << conversion.id() << " " << row[0];
  }
}

}  // namespace
}  // namespace exactile
