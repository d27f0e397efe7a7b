#pragma once

#include <cstdint>
#include <span>

namespace exactile {

/// SplitMix64, written out because the standard distributions differ between libraries and a seed must not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += kStep;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }
  /// A value from `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  void skip(std::uint64_t draws) { state_ += draws * kStep; }

  /// Draws a `bits`-bit value for each element, for stochastic rounding.
  void fill(std::span<std::uint32_t> values, int bits) {
    for (std::uint32_t& value : values) value = static_cast<std::uint32_t>(next() >> (64 - bits));
  }

 private:
  static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15;
  std::uint64_t state_;
};

}  // namespace exactile
