// Holds your own casts to the exact reference, one line each.

#include <bit>
#include <cmath>
#include <cstdint>

#include "properties/judge/gtest.hpp"

namespace {

std::uint16_t to_bfloat16(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return std::isnan(x) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

void truncate_to_bfloat16(const float* in, std::uint16_t* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    out[i] = std::isnan(in[i]) ? 0x7FC0 : std::bit_cast<std::uint32_t>(in[i]) >> 16;
}

TEST(Bfloat16, RoundsToNearestEven) { EXPECT_TRUE(exactile::Conforms(to_bfloat16, {"float32", "bfloat16"})); }

TEST(Bfloat16, Truncates) {
  EXPECT_TRUE(exactile::Conforms(truncate_to_bfloat16, {"float32", "bfloat16", "toward-zero"}));
}

// This one fails. Run it with --gtest_also_run_disabled_tests to see a diagnosis.
TEST(Bfloat16, DISABLED_TruncationIsNotRounding) {
  EXPECT_TRUE(exactile::Conforms(truncate_to_bfloat16, {"float32", "bfloat16"}));
}

}  // namespace
