#pragma once

#include <map>

#include "core/conversion.hpp"
#include "core/result.hpp"

namespace exactile {

/// Judges stochastic rounding whose random bits we cannot see. It tests how often results go up, in groups by
/// sign, binade, fraction, lane and input, and whether results a fixed distance apart move together.
/// Bernstein's and Azuma's bounds, shared among all the tests, hold the false-alarm rate with no
/// approximation.
class FrequencyTest {
 public:
  /// `unrelated_lag` is a distance at which elements share a lane, but no call and no period.
  FrequencyTest(const Conversion& conversion, double false_alarm, std::size_t unrelated_lag);

  /// Every element, in order. One that gives neither neighbour is left to the comparison of values.
  void add(Code input, Code actual);

  std::optional<Finding> finding() const;
  /// The least bias over all inputs that would have shown, in words.
  std::string sensitivity() const;
  std::uint64_t trials() const { return all_.trials; }

 private:
  struct Tally {
    std::uint64_t trials = 0;
    std::uint64_t ups = 0;
    double expected_ups = 0;
    double variance = 0;
  };
  struct Lag {
    std::size_t distance;
    double sum = 0;  // of the products of two residuals
    double squared_ranges = 0;
  };
  struct Trial {
    float residual = 0;
    float range = 0;
  };
  enum class By { sign, binade, fraction, lane, input };
  using Key = std::tuple<By, bool, std::int64_t>;

  double log_odds() const;
  double limit(const Tally& tally) const;
  std::string describe(const Key& key) const;

  const Conversion& conversion_;
  double false_alarm_;
  Tally all_;
  std::map<Key, Tally> groups_;
  std::size_t inputs_tracked_ = 0;
  std::vector<Lag> lags_;  // the last is the unrelated one
  std::vector<Trial> recent_;
  std::size_t position_ = 0;
};

/// Inputs for that test, in no order: a few that come again and again, and many that do not.
std::vector<Code> frequency_probes(const Conversion& conversion, std::uint64_t seed, std::size_t count);

}  // namespace exactile
