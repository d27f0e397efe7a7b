#include "reference/ladder.hpp"

#include <array>

#include "reference/decode.hpp"

namespace exactile::reference {

int hifloat8_rank_of_power(int exponent) {
  static constexpr auto kRanks = [] {
    std::array<int, 64> ranks{1};
    for (std::size_t i = 1; i < ranks.size(); ++i) {
      ranks[i] = ranks[i - 1] + (1 << hifloat8_mantissa_bits(kHiFloat8MinExponent + static_cast<int>(i) - 1));
    }
    return ranks;
  }();
  return kRanks.at(exponent - kHiFloat8MinExponent);
}

Code hifloat8_code_at(Code rank) {
  static const auto sorted_codes = [] {
    std::array<std::uint8_t, 128> codes{};
    for (std::size_t code = 1; code < codes.size(); ++code) {
      const auto x = decode_hifloat8_magnitude<Fixed>(code);
      const auto mantissa = static_cast<int>(x.significand) - (1 << hifloat8_mantissa_bits(x.binade()));
      codes.at(hifloat8_rank_of_power(x.binade()) + mantissa) = static_cast<std::uint8_t>(code);
    }
    return codes;
  }();
  return sorted_codes.at(rank);
}

}  // namespace exactile::reference
