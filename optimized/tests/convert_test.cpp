#include "optimized/kernels/convert.hpp"

#include <cfenv>

#include "core/tests/support.hpp"
#include "optimized/planners/linear_mapping.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/suite/property.hpp"
#include "reference/convert.hpp"
#include "simulator/monitor.hpp"

namespace exactile {
namespace {

using Bounds = std::vector<std::int64_t>;

Bounds tile_bounds(std::int64_t words, std::int64_t tiles) {
  const auto mapping = map_linearly<std::int64_t>(words, 4, tiles, 0);
  Bounds bounds = {0};
  for (std::int64_t tile = 0; tile < mapping.tiles; ++tile) bounds.push_back(mapping.slice(tile).end);
  return bounds;
}

TEST(LinearMapping, MatchesPoplibs) {
  EXPECT_EQ(tile_bounds(40, 4), (Bounds{0, 8, 20, 28, 40}));
  EXPECT_EQ(tile_bounds(36, 4), (Bounds{0, 12, 24, 36}));
  EXPECT_EQ(tile_bounds(0, 4), Bounds{0});
  EXPECT_EQ(map_linearly<std::int64_t>(1473, 1, 1472, 0).tiles, 737);
  EXPECT_EQ(map_linearly<std::int64_t>(100, 2, 1472, 32).tiles, 3);
}

/// Bit for bit: NaN payloads and unspecified inputs too.
std::optional<Finding> first_difference(const Conversion& conversion,
                                        std::size_t most_inputs = ~std::size_t{0}) {
  const Stimulus all = make_stimulus(conversion, 3);
  Stimulus some;
  for (std::size_t i = 0; i < all.inputs.size(); i += (all.inputs.size() / most_inputs) | 1) {
    some.inputs.push_back(all.inputs[i]);
    some.random.push_back(all.random.empty() ? 0 : all.random[i]);
  }
  const int bytes = conversion.to().bytes();
  const Bytes in = pack_codes(some.inputs, conversion.from().bytes());
  Bytes expected(some.inputs.size() * bytes);
  Bytes actual(expected.size());
  reference::convert(conversion, {in.data(), expected.data(), some.inputs.size(), some.random.data()});
  for (const SimdTarget& target : simd_targets()) {
    const Converter converter(conversion, target);
    convert(converter, {in.data(), actual.data(), some.inputs.size(), some.random.data()});
    if (actual == expected) continue;
    const std::size_t i = (std::ranges::mismatch(actual, expected).in1 - actual.begin()) / bytes;
    return Finding{"mismatch",
                   fmt::format("{} on {} by the {} loop: {:#x} gives {:#x}, not {:#x}", conversion.id(),
                               target.name, converter.path(), some.inputs[i],
                               load_code(actual.data(), i, bytes), load_code(expected.data(), i, bytes))};
  }
  return std::nullopt;
}

template <class Enum>
void maybe_change(Draw& draw, Enum& field) {
  if (draw.between(0, 2) == 2) field = draw.one_of(all_of_enum<Enum>());
}

TEST(Converter, EqualsTheReferenceUnderAnyPolicy) {
  const auto property = [](Draw& draw) {
    const Format from = all_formats()[draw.between(0, draw.coin() ? std::ssize(all_formats()) - 1 : 3)];
    Cast cast = default_cast(from, draw.one_of(all_formats()));
    if (!cast.to.is_integer() && cast.to.family != Family::hifloat8 && draw.coin())
      cast.to.scale = static_cast<int>(draw.between(-32, 31));
    Policy& p = cast.policy;
    std::apply([&](auto&... field) { (maybe_change(draw, field), ...); },
               std::tie(p.rounding, p.overflow, p.infinity, p.nan, p.nan_bits, p.signed_zero, p.subnormals,
                        p.zero, p.underflow, p.negative));
    p.random_bits = static_cast<int>(draw.between(1, kMaxRandomBits));
    if (!rounding_applies(cast.from, cast.to, p.rounding)) p.rounding = Rounding::odd;
    if (p.overflow == OnOverflow::wrap && !(cast.from.is_integer() && cast.to.is_integer()))
      p.overflow = OnOverflow::ieee;
    return first_difference(Conversion::of(cast), 30'000);
  };
  const Result result = check_property(property, 1, 1500);
  EXPECT_EQ(result.status, Status::pass) << (result.findings.empty() ? "" : result.findings[0].message);
}

/// Among other hard inputs, one would never be left to a shortcut. So each lies in a block of ones.
void expect_shortcuts_to_equal_the_reference(const Conversion& conversion) {
  const int in_bytes = conversion.from().bytes();
  const int out_bytes = conversion.to().bytes();
  const Code one = reference::convert(default_cast(find_format("uint8"), conversion.from()), 1).code;
  const std::vector<Code> inputs = make_stimulus(conversion, 3).inputs;
  for (const SimdTarget& target : simd_targets()) {
    const Converter converter(conversion, target);
    if (!converter.has_shortcut()) continue;
    const Bytes ones = pack_codes(std::vector(kCastBlock, one), in_bytes);
    const Bytes converted =
        pack_codes(std::vector(kCastBlock, reference::convert(conversion, one).code), out_bytes);
    Bytes in;
    Bytes expected;
    Bytes actual(converted.size());
    for (std::size_t i = 0; i < inputs.size(); i += (inputs.size() / 100'000) | 1) {
      store_code((in = ones).data(), i % kCastBlock, in_bytes, inputs[i]);
      store_code((expected = converted).data(), i % kCastBlock, out_bytes,
                 reference::convert(conversion, inputs[i]).code);
      converter({in.data(), actual.data(), kCastBlock});
      ASSERT_TRUE(actual == expected)
          << fmt::format("{} on {}: {:#x}", conversion.id(), target.name, inputs[i]);
    }
  }
}

TEST(Converter, ShortcutsAreRightOrStandAside) {
  std::vector<Format> sources = all_formats();
  for (const char* name : {"quarter_f143@-9", "quarter_f143@-4", "quarter_f143@8", "quarter_f152@31",
                           "own:e2m3b2:nan-at-minus-zero", "own:e5m1b15:none", "own:e4m3b100:ieee"})
    sources.push_back(find_format(name));
  for (const Format& from : sources) {
    for (const Format& to : all_formats()) {
      Cast cast = default_cast(from, to);
      if (!Converter(Conversion::of(cast)).has_shortcut()) continue;
      expect_shortcuts_to_equal_the_reference(Conversion::of(cast));
      cast.policy.rounding = Rounding::toward_zero;
      if (to.is_integer()) expect_shortcuts_to_equal_the_reference(Conversion::of(cast));
    }
  }
}

TEST(Converter, TakesTheFastLoops) {
  const std::vector<std::array<const char*, 3>> paths = {
      {"f32", "e4m3fn", "fold"},        {"f64", "f16", "fold"},          {"bf16", "e5m2", "narrow"},
      {"f32", "bf16", "halve"},         {"e4m3fn", "bf16", "widen"},     {"e4m3fn", "e5m2", "table"},
      {"f64", "e8m0fnu", "powers"},     {"int64", "f32", "instruction"}, {"int16", "bf16", "halve"},
      {"int32", "int8", "instruction"}, {"bf16", "int8", "instruction"}, {"f32", "f64", "instruction"}};
  for (const auto& [from, to, path] : paths)
    EXPECT_EQ(Converter(make_conversion(from, to)).path(), path) << from << " to " << to;
}

TEST(Converter, IgnoresAndKeepsTheCallersFloatMode) {
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  constexpr unsigned kFlushBothWays = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushBothWays);
#endif
  for (const auto& [from, to] : {std::pair{"f64", "f32"},
                                 {"f32", "f64"},
                                 {"f32", "int8"},
                                 {"int32", "f32"},
                                 {"int64", "f16"},
                                 {"f32", "f16"}}) {
    EXPECT_EQ(first_difference(make_conversion(from, to)).value_or(Finding{}).message, "");
  }
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetenv(FE_DFL_ENV);
}

TEST(Converter, ThreadedRunEqualsOneThread) {
  const Converter converter(make_conversion("float32", "e4m3fn"));
  constexpr std::size_t kCount = 3'000'003;
  std::vector<std::uint32_t> in(kCount);
  Random(5).fill(in, 32);
  Bytes alone(kCount);
  Bytes threaded(kCount);
  converter({reinterpret_cast<const std::byte*>(in.data()), alone.data(), kCount});
  convert(converter, {reinterpret_cast<const std::byte*>(in.data()), threaded.data(), kCount});
  EXPECT_TRUE(alone == threaded);
}

TEST(Converter, WidensALongArrayAtAnyAlignment) {
  constexpr std::size_t kCount = (8 << 20) + 77;
  std::vector<std::uint16_t> in(kCount);
  for (std::size_t i = 0; i < kCount; ++i) in[i] = static_cast<std::uint16_t>(i * 31);
  std::vector<std::uint32_t> expected(in.begin(), in.end());
  for (const SimdTarget& target : simd_targets()) {
    const Converter converter(make_conversion("uint16", "uint32"), target);
    for (const std::size_t offset : {0, 1, 4, 60}) {
      Bytes out(offset + 4 * kCount + 1, kPoison);
      converter({reinterpret_cast<const std::byte*>(in.data()), &out[offset], kCount});
      EXPECT_EQ(std::memcmp(&out[offset], expected.data(), 4 * kCount), 0) << target.name << " at " << offset;
      EXPECT_EQ(out.back(), kPoison);
    }
  }
}

TEST(Converter, FillsAMachineAndRefusesMore) {
  const Machine machine{.name = "small", .cores = 3, .memory = 100};
  const Converter converter(make_conversion("float32", "e4m3fn"));
  Bytes in(400);
  Bytes out(100);
  Monitor monitor(machine);
  Device device(machine, &monitor);
  ASSERT_EQ(convert_capacity(machine, converter), 48);
  EXPECT_THAT(([&] { convert(device, converter, {in.data(), out.data(), 49}); }),
              IsRefused("do not fit small"));
  convert(device, converter, {in.data(), out.data(), 48});
  EXPECT_TRUE(monitor.report().diagnostics.empty());
  EXPECT_EQ(monitor.report().peak_memory, 80);
}

}  // namespace
}  // namespace exactile
