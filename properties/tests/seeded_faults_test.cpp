#include <set>

#include "core/tests/support.hpp"
#include "properties/faults/catalogue.hpp"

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
