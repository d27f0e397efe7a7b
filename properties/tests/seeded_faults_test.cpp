#include <set>

#include "core/tests/support.hpp"
#include "properties/faults/catalogue.hpp"
#include "properties/faults/soft_converter.hpp"
#include "properties/judge/judge.hpp"

namespace exactile::faults {
namespace {

TEST(SeededFaults, CoverEveryKindThatAnOpCanHave) {
  std::set<std::string> kinds;
  std::set<std::string> ids;
  for (const SeededFault& fault : all_seeded_faults()) {
    kinds.insert(fault.kind);
    EXPECT_TRUE(ids.insert(fault.id()).second) << fault.id();
  }
  for (const auto& [letter, count] : {std::pair('R', 6),
                                      {'S', 6},
                                      {'Q', 5},
                                      {'P', 3},
                                      {'V', 1},
                                      {'T', 3},
                                      {'M', 3},
                                      {'W', 2},
                                      {'C', 3},
                                      {'K', 2}}) {
    for (int number = 1; number <= count; ++number)
      EXPECT_TRUE(kinds.contains(letter + std::to_string(number))) << letter << number;
  }
  EXPECT_GE(ids.size(), 100);
}

TEST(SeededFaults, AnyTwoTogetherAreNamedAndNoOther) {
  const std::vector<std::pair<std::string, void (*)(Flaws&)>> flaws = {
      {"truncation", [](Flaws& f) { f.truncates = true; }},
      {"ties-away", [](Flaws& f) { f.ties = Flaws::upward; }},
      {"sticky-bits", [](Flaws& f) { f.dropped_bits_seen = 3; }},
      {"lost-carry", [](Flaws& f) { f.carry = Flaws::wraps; }},
      {"double-rounding", [](Flaws& f) { f.via = "float16"; }},
      {"subnormals-flushed", [](Flaws& f) { f.flushes_results = true; }},
      {"signed-zero", [](Flaws& f) { f.loses_zero_sign = true; }},
      {"nan-handling", [](Flaws& f) { f.nan = Flaws::to_zero; }},
      {"overflow", [](Flaws& f) { f.swaps_saturation = true; }},
      {"wrong-format", [](Flaws& f) { f.bias_error = 1; }}};
  const Conversion conversion = make_conversion("float32", "e4m3fn");
  for (std::size_t second = 0; second < flaws.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      Flaws both;
      flaws[first].second(both);
      flaws[second].second(both);
      const Subject subject =
          function_subject("mix", [convert = SoftConverter(conversion, both)](const Elements& e) {
            for (std::size_t i = 0; i < e.count; ++i) store_code(e.out, i, 1, convert(load_code(e.in, i, 4)));
          });
      std::set<std::string> named;
      for (const Finding& finding : judge(conversion, {subject}, {.in_depth = false}).findings)
        named.insert(finding.cause);
      // A converter that truncates shows no other fault of rounding.
      const bool is_hidden = first == 0 && second <= 4;
      EXPECT_EQ(named, (std::set{flaws[first].first, flaws[is_hidden ? first : second].first}));
    }
  }
}

TEST(SeededFaults, TheMeasureCanFail) {
  const SeededFault& real = *std::ranges::find(all_seeded_faults(), "fault/R1/e4m3", &SeededFault::id);
  const auto causes_after = [&](auto change) {
    SeededFault fault = real;
    change(fault);
    std::vector<std::string> causes;
    for (const Finding& finding : measure(fault, 1).findings) causes.push_back(finding.cause);
    return causes;
  };
  EXPECT_THAT(causes_after([](SeededFault& f) { f.faulty = f.twin; }), testing::ElementsAre("survivor"));
  EXPECT_THAT(causes_after([](SeededFault& f) { f.twin = f.faulty; }), testing::ElementsAre("twin-fails"));
  EXPECT_THAT(causes_after([](SeededFault& f) { f.causes = {"overflow"}; }),
              testing::ElementsAre("misdiagnosed"));
}

}  // namespace
}  // namespace exactile::faults
