#include <fmt/format.h>

#include "core/profile.hpp"
#include "core/random.hpp"
#include "core/tests/support.hpp"
#include "properties/judge/judge.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

class OwnDefinitions : public testing::Test {
 protected:
  std::string saved(const char* name, std::string_view text) {
    write_text(folder_ / name, text);
    return folder_ / name;
  }
  auto format_of(std::string_view text) {
    return [path = saved("format.toml", text)] { return find_format(path); };
  }
  auto profile_of(std::string_view text) {
    return [path = saved("profile.toml", text)] {
      return make_conversion("f32", "e4m3fn", {}, false, path.c_str());
    };
  }

 private:
  TemporaryFolder folder_;
};

void expect_kernels_conform(const Conversion& conversion) {
  const Result result = judge(conversion, {kernel_subject(conversion, simd_targets().front()),
                                           kernel_subject(conversion, simd_targets().back())});
  EXPECT_TRUE(result.findings.empty()) << conversion.id() << " " << result.findings.front().message;
}

TEST_F(OwnDefinitions, AFormatHasTheValuesOfItsDefinition) {
  const Format format =
      format_of("exponent_bits = 3\nmantissa_bits = 2\nbias = 5\nspecials = 'nan-at-top'")();
  EXPECT_EQ(format.name, "format:e3m2b5:nan-at-top");
  EXPECT_EQ(find_format(format.label()), format);
  const Conversion widen({format, find_format("float32")});
  const auto value = [&](Code code) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(reference::convert(widen, code).code));
  };
  EXPECT_EQ(value(0b0'000'01), 0x1p-6F);
  EXPECT_EQ(value(0b1'101'10), -1.5F);
  EXPECT_EQ(value(0b0'111'10), 6.0F);
  EXPECT_TRUE(std::isnan(value(0b0'111'11)));
}

TEST_F(OwnDefinitions, ABadFormatIsRefused) {
  EXPECT_THAT(format_of("exponent_bits = 3\nspecials = 'none'"), IsRefused("'mantissa_bits' is missing"));
  EXPECT_THAT(format_of("exponent_bits = 3\nmantissa_bits = 2"), IsRefused("'specials' is missing"));
  EXPECT_THAT(format_of("exponent_bits = 12"), IsRefused("from 1 to 11"));
  EXPECT_THAT(format_of("exponent_bits = 2.5"), IsRefused("whole number"));
  EXPECT_THAT(format_of("exponent_bit = 3"), IsRefused("unknown key 'exponent_bit'"));
  EXPECT_THAT(format_of("name = 'a/b'"), IsRefused("unlike 'a/b'"));
  EXPECT_THAT(format_of("\n\nbias = "), IsRefused("format.toml: line 3"));
  EXPECT_THAT(format_of(fmt::format("{} = 1", fmt::join(std::vector(30000, 'a'), "."))), IsRefused("nest"));
  EXPECT_THAT(format_of(std::string(1 << 17, ' ')), IsRefused("the limit"));
  EXPECT_THAT([] { find_format("x:e5m0b15:ieee"); }, IsRefused("need a mantissa bit"));
  EXPECT_THAT([] { find_format("x:e1m2b0:ieee"); }, IsRefused("no normal value"));
  EXPECT_THAT([] { find_format("x:e5m2"); }, IsRefused("is spelt as in"));
  EXPECT_THAT([] { find_format("missing.toml"); }, IsRefused("cannot read missing.toml"));
}

TEST_F(OwnDefinitions, AProfileSetsPoliciesAndNamesFilesBesideIt) {
  saved("tiny.toml", "exponent_bits = 3\nmantissa_bits = 2\nspecials = 'ieee'");
  saved("base.toml", "[[rule]]\nto = 'tiny.toml'\nmodes = 'Toward_Zero'\nnan = 'zero'");
  const std::string path =
      saved("chip.toml", "extends = 'base.toml'\n[[rule]]\nfrom = 'f32'\ninfinity = 'saturate'");
  const Conversion conversion = make_conversion("f32", "tiny:e3m2b3:ieee", {}, false, path.c_str());
  EXPECT_EQ(conversion.id(), "convert/float32/tiny:e3m2b3:ieee/toward-zero/chip");
  EXPECT_EQ(reference::convert(conversion, 0x3FFFFFFF).code, 0b0'011'11);
  EXPECT_EQ(reference::convert(conversion, 0x7FC00000).code, 0);
  EXPECT_EQ(reference::convert(conversion, 0x7F800000).code, 0b0'110'11);

  const Profile& profile = find_profile(path);
  EXPECT_EQ(&define_profile(profile.definition), &profile);
  saved("chip.toml", "extends = 'base.toml'");
  EXPECT_EQ(make_conversion("f32", "f16", {}, false, path.c_str()).policy().infinity, OnInfinity::keep);
  EXPECT_EQ(Conversion(conversion.request()).policy(), conversion.policy());
}

TEST_F(OwnDefinitions, ABadProfileIsRefused) {
  EXPECT_THAT(profile_of(""), IsRefused("it has no 'extends'"));
  EXPECT_THAT(profile_of("[[rule]]\n[[rule]]\noverflwo = 'nan'"),
              IsRefused("rule 2: unknown key 'overflwo'"));
  EXPECT_THAT(profile_of("[[rule]]\noverflow = 'clamp'"), IsRefused("unknown overflow 'clamp'"));
  EXPECT_THAT(profile_of("[[rule]]\nto = ['float9']"), IsRefused("unknown format 'float9'"));
  EXPECT_THAT(profile_of("[[rule]]\nmodes = []"), IsRefused("'modes' is empty"));
  EXPECT_THAT(profile_of("[[rule]]\nif_saturate = 'yes'"), IsRefused("true or false"));
  EXPECT_THAT(profile_of("[[rule]]\nvia = ['float16']"), IsRefused("expected a table"));
  EXPECT_THAT(profile_of("[[rule]]\noverflow = 'wrap'"), IsRefused("only integers can wrap"));
  EXPECT_THAT(profile_of("[[covers]]\nto = 'bf16'"), IsRefused("has no conversion"));
  EXPECT_THAT(profile_of("extends = 'profile.toml'"), IsRefused("in a circle"));
  EXPECT_THAT(profile_of("name = 'glow'\nextends = 'glow'"), IsRefused("is a built-in profile"));
  EXPECT_THAT(profile_of("schema = 2"), IsRefused("schema 1 only"));
}

/// The kernels were written for the built-in formats and profiles. This meets them with any that a file can
/// hold.
TEST_F(OwnDefinitions, TheKernelsConformOnDrawnOnes) {
  for (const char* name : {"x:e1m2b1:none", "x:e1m0b0:none", "x:e1m6b0:nan-at-top"}) {
    expect_kernels_conform(make_conversion("float32", name));
    expect_kernels_conform(make_conversion(name, "bfloat16"));
  }
  Random random(1);
  const auto pick = [&](const auto& choices) { return choices[random.next() % choices.size()]; };
  const auto draw_format = [&] {
    const std::int64_t exponent_bits = random.between(2, pick(std::array{5, 11}));
    const std::int64_t whole_bytes = std::min<std::int64_t>(pick(std::array{15, 31, 63}) - exponent_bits, 52);
    const std::int64_t mantissa_bits =
        pick(std::array{random.between(0, 4), random.between(0, 52), whole_bytes});
    const std::int64_t usual_bias = static_cast<std::int64_t>(low_bits(static_cast<int>(exponent_bits) - 1));
    return find_format(fmt::format(
        "drawn:e{}m{}b{}:{}", exponent_bits, mantissa_bits,
        pick(std::array{usual_bias, usual_bias + random.between(-9, 9), random.between(-1024, 2047)}),
        pick(std::array{"none", "nan-at-top", "nan-at-minus-zero", mantissa_bits > 0 ? "ieee" : "none",
                        mantissa_bits > 0 ? "ieee" : "none"})));
  };
  for (int turn = 0; turn < 40; ++turn) {
    const std::string rule = fmt::format(
        "[[rule]]\nmodes = '{}'\noverflow = '{}'\ninfinity = '{}'\nnan = '{}'\nnan_bits = '{}'\n"
        "signed_zero = '{}'\nsubnormals = '{}'\nzero = '{}'\nunderflow = '{}'\nnegative = '{}'",
        pick(spellings("nearest-even", "nearest-away", "toward-zero", "up", "down", "odd", "stochastic")),
        pick(spellings("ieee", "saturate", "nan")), pick(names_of(OnInfinity{})), pick(names_of(OnNan{})),
        pick(names_of(NanBits{})), pick(names_of(SignedZero{})), pick(names_of(Subnormals{})),
        pick(names_of(OnZero{})), pick(names_of(OnUnderflow{})), pick(names_of(OnNegative{})));
    SCOPED_TRACE(rule);
    const Format from = turn % 4 < 2 ? pick(all_formats()) : draw_format();
    const Format to = turn % 2 == 0 ? pick(all_formats()) : draw_format();
    expect_kernels_conform(Conversion({.from = from, .to = to, .profile = saved("drawn.toml", rule)}));
  }
}

}  // namespace
}  // namespace exactile
