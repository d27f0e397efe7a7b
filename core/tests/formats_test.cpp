#include "core/profile.hpp"
#include "core/result.hpp"
#include "core/tests/support.hpp"

namespace exactile {
namespace {

TEST(Formats, HaveTheirPublishedLimits) {
  const std::vector<std::tuple<const char*, Code, int>> limits = {
      {"e4m3fn", 0x7E, 8}, {"e5m2", 0x7B, 15},    {"e4m3fnuz", 0x7F, 7},    {"e5m2fnuz", 0x7F, 15},
      {"e4m3", 0x77, 7},   {"e3m4", 0x6F, 3},     {"e4m3b11fnuz", 0x7F, 4}, {"e2m3fn", 0x1F, 2},
      {"e3m2fn", 0x1F, 4}, {"e2m1fn", 0x7, 2},    {"e8m0fnu", 0xFE, 127},   {"hifloat8", 0x6E, 15},
      {"f16", 0x7BFF, 15}, {"bf16", 0x7F7F, 127}, {"f143", 0x7F, 7},        {"quarter_f152@3", 0x7F, 18}};
  for (const auto& [name, largest, exponent] : limits) {
    EXPECT_EQ(find_format(name).largest_code(), largest) << name;
    EXPECT_EQ(find_format(name).max_exponent(), exponent) << name;
  }
}

TEST(Formats, AreFoundInAnyCaseOrRefusedByName) {
  EXPECT_EQ(find_format("Float8-E4M3FN").name, "float8_e4m3fn");
  EXPECT_THAT([] { find_format("float9"); }, IsRefused("unknown format 'float9'"));
  EXPECT_THAT([] { find_format("float16@2"); }, IsRefused("takes no scale"));
  EXPECT_THAT([] { find_format("quarter_f143@32"); }, IsRefused("outside -32..31"));
}

TEST(QuarterMetadata, HasTheFormatInBit7AndASignedScale) {
  EXPECT_EQ(unpack_quarter_metadata(0x80).label(), "quarter_f143");
  EXPECT_EQ(unpack_quarter_metadata(0x3F).label(), "quarter_f152@-1");
  EXPECT_EQ(unpack_quarter_metadata(0xE0).label(), "quarter_f143@-32");
  EXPECT_EQ(unpack_quarter_metadata(0x1F).label(), "quarter_f152@31");
  for (int byte = 0; byte < 256; ++byte) {
    const Format format = unpack_quarter_metadata(byte);
    EXPECT_EQ(format.name, byte >= 0x80 ? "quarter_f143" : "quarter_f152");
    EXPECT_EQ(format.scale, (byte + 32) % 64 - 32);
  }
}

TEST(Conversions, RefuseAModeThatDoesNotApply) {
  EXPECT_THAT([] { make_conversion("float32", "e4m3fn", Rounding::hybrid); },
              IsRefused("hybrid rounding does not apply"));
  EXPECT_THAT([] { make_conversion("float64", "hifloat8", Rounding::hybrid); },
              IsRefused("hybrid rounding does not apply"));
  EXPECT_EQ(make_conversion("float16", "float32", Rounding::hybrid).id(), "convert/float16/float32/hybrid");
}

TEST(Profiles, RefuseWhatTheirLibraryDoesNotDo) {
  EXPECT_THAT([] { make_conversion("float16", "bfloat16", {}, false, "glow"); },
              IsRefused("has no conversion"));
  EXPECT_THAT([] { make_conversion("float32", "bfloat16", Rounding::up, false, "glow"); },
              IsRefused("does not round up"));
  EXPECT_THAT([] { make_conversion("float32", "e5m2", {}, true, "onnx-24-nosaturate"); },
              IsRefused("does not saturate"));
}

TEST(Profiles, GlowHasTenPairs) {
  int pairs = 0;
  for (const Format& from : all_formats()) {
    for (const Format& to : all_formats()) pairs += find_profile("glow").covers(from, to) ? 1 : 0;
  }
  EXPECT_EQ(pairs, 10);
}

TEST(Verdicts, NeverPassWithoutEvidence) {
  Result nothing_judged{.evidence = {.cases = 5, .unspecified = 5}};
  nothing_judged.conclude();
  EXPECT_EQ(nothing_judged.status, Status::unknown);
  EXPECT_EQ(verdict_of({}), Verdict::could_not_check);
  EXPECT_EQ(verdict_of({{.status = Status::not_run}}), Verdict::could_not_check);
  EXPECT_EQ(verdict_of({{.status = Status::pass}, {.status = Status::unknown}}), Verdict::could_not_check);
  EXPECT_EQ(verdict_of({{.status = Status::crash}, {.status = Status::unknown}}), Verdict::does_not_conform);
  EXPECT_EQ(verdict_of({{.status = Status::expected_finding}, {.status = Status::not_run}}),
            Verdict::conforms);
}

}  // namespace
}  // namespace exactile
