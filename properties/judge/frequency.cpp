#include "properties/judge/frequency.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/judge/observation.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/judge/tolerance.hpp"

namespace exactile {
namespace {

constexpr std::size_t kLongestLag = 1 << 18;
constexpr std::size_t kRepeatedInputs = 64;
constexpr int kFractionBins = 16;

bool can_go_either_way(const Conversion& conversion, Code input) {
  const auto choices = rounding_choices(conversion, input);
  return choices && choices->first != choices->second;
}

}  // namespace

FrequencyTest::FrequencyTest(const Conversion& conversion, double false_alarm, std::size_t unrelated_lag)
    : conversion_(conversion),
      false_alarm_(false_alarm),
      recent_(std::bit_ceil(std::max(kLongestLag, unrelated_lag) + 1)) {
  for (std::size_t lag = 1; lag <= kLongestLag; lag += lag < 4 ? 1 : lag) lags_.push_back({lag});
  lags_.push_back({unrelated_lag});
}

void FrequencyTest::add(Code input, Code actual) {
  const std::size_t position = position_++;
  Trial& trial = recent_[position % recent_.size()] = {};
  const auto choices = rounding_choices(conversion_, input);
  if (!choices || choices->first == choices->second) return;
  const bool went_up = is_acceptable(conversion_, {choices->second}, actual);
  if (!went_up && actual != choices->first) return;

  const InputFacts facts = classify(conversion_, input);
  const double chance = facts.fraction * 0x1p-32;
  const auto count = [&](Tally& tally) {
    ++tally.trials;
    tally.ups += went_up ? 1 : 0;
    tally.expected_ups += chance;
    tally.variance += chance * (1 - chance);
  };
  count(all_);
  count(groups_[{By::sign, facts.negative, 0}]);
  count(groups_[{By::binade, facts.negative, std::max(facts.binade, finest_spacing(conversion_.to()) - 8)}]);
  count(groups_[{By::fraction, false, static_cast<int>(chance * kFractionBins)}]);
  count(groups_[{By::lane, false, position % kLanes}]);
  const Key own{By::input, false, input};
  if (const auto group = groups_.find(own); group != groups_.end()) {
    count(group->second);
  } else if (inputs_tracked_++ < 2 * kRepeatedInputs) {
    count(groups_[own]);
  }

  trial = {static_cast<float>((went_up ? 1 : 0) - chance), static_cast<float>(std::max(chance, 1 - chance))};
  for (Lag& lag : lags_) {
    const Trial& earlier = recent_[(position - lag.distance) & (recent_.size() - 1)];
    lag.sum += trial.residual * earlier.residual;
    lag.squared_ranges += earlier.range * earlier.range;
  }
}

double FrequencyTest::log_odds() const {
  return std::log(2 * static_cast<double>(1 + groups_.size() + lags_.size()) / false_alarm_);
}

double FrequencyTest::limit(const Tally& tally) const {
  // With k random bits, each chance may be 2^-k short of the fraction.
  const double slack = std::ldexp(static_cast<double>(tally.trials), -conversion_.policy().random_bits);
  const double odds = log_odds();
  return slack + odds / 3 + std::sqrt(odds * odds / 9 + 2 * (tally.variance + slack) * odds);
}

std::string FrequencyTest::describe(const Key& key) const {
  const auto [by, negative, value] = key;
  const char* sign = negative ? "negative" : "positive";
  switch (by) {
    case By::sign: return fmt::format("{} inputs", sign);
    case By::binade: return fmt::format("{} inputs near 2^{}", sign, value);
    case By::fraction:
      return fmt::format("inputs {}/{} to {}/{} of a step out", value, kFractionBins, value + 1,
                         kFractionBins);
    case By::lane: return fmt::format("inputs in lane {} of {}", value, kLanes);
    case By::input: return "calls on " + show_code(conversion_.from(), value);
  }
  return {};
}

std::optional<Finding> FrequencyTest::finding() const {
  const auto lag_excess = [&](const Lag& lag) {
    const double slack = std::ldexp(static_cast<double>(all_.trials), -conversion_.policy().random_bits);
    return std::abs(lag.sum) / (1 + slack + std::sqrt(lag.squared_ranges * log_odds() / 2));
  };
  const auto excess = [&](const Tally& tally) {
    return std::abs(static_cast<double>(tally.ups) - tally.expected_ups) / limit(tally);
  };
  const Lag& lag = *std::ranges::max_element(lags_, {}, lag_excess);
  std::pair<std::string, const Tally*> worst = {"inexact inputs", &all_};
  for (const auto& [key, tally] : groups_) {
    if (excess(tally) > excess(*worst.second)) worst = {describe(key), &tally};
  }
  const auto& [group, tally] = worst;

  // A bias alone makes results agree at every distance alike.
  if (lag_excess(lag) > 1 && (excess(*tally) <= 1 || lag_excess(lag) > 3 * lag_excess(lags_.back()))) {
    const Lag& nearest = *std::ranges::find_if(
        lags_, [&](const Lag& l) { return lag_excess(l) >= std::max(1.0, lag_excess(lag) / 2); });
    return Finding{
        "stochastic-reuse",
        fmt::format("reuses its random bits: results {} apart are not independent", nearest.distance)};
  }
  if (excess(*tally) <= 1) return std::nullopt;
  return Finding{
      "stochastic-bias",
      fmt::format("rounds with a bias: of {} {}, {} go away from zero, where {:.0f} +- {:.0f} are due",
                  tally->trials, group, tally->ups, tally->expected_ups, limit(*tally))};
}

std::string FrequencyTest::sensitivity() const {
  return fmt::format("{} trials; a mean bias of {:.2g} of a step would show", all_.trials,
                     std::min(1.0, limit(all_) / static_cast<double>(all_.trials)));
}

std::vector<Code> frequency_probes(const Conversion& conversion, std::uint64_t seed, std::size_t count) {
  const Format& from = conversion.from();
  std::vector<Code> pool = make_stimulus(conversion, seed).inputs;
  std::erase_if(pool, [&](Code input) {
    return !can_go_either_way(conversion, input) ||
           classify(conversion, input).binade < finest_spacing(conversion.to()) - 4;
  });
  if (pool.empty()) return {};
  Random random(seed);
  const auto fresh = [&] {
    const Code input = pool[random.next() % pool.size()];
    return input ^ (random.next() &
                    low_bits(from.is_integer() ? classify(conversion, input).binade : from.mantissa_bits));
  };
  std::vector<Code> probes(count);
  for (std::size_t i = 0; i < count; ++i)
    probes[i] =
        i < kRepeatedInputs || random.next() % 4 != 0 ? fresh() : probes[random.next() % kRepeatedInputs];
  return probes;
}

}  // namespace exactile
