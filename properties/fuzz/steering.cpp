#include "properties/fuzz/steering.hpp"

#include <algorithm>
#include <bit>

namespace exactile {
namespace {

/// Keeps most of a parent's choices. A changed or a new one aims at an edge: the ends of its range, a power
/// of two, or a number chosen earlier (such as the cores) or a multiple of one, each give or take one.
class SteeredDraw : public Draw {
 public:
  SteeredDraw(const Choices& parent, std::uint64_t seed)
      : parent_(parent), random_(seed), changes_(random_.between(1, 4)) {}

  std::int64_t between(std::int64_t low, std::int64_t high) override {
    std::optional<std::int64_t> old;
    if (made_.size() < parent_.size())
      old = low + static_cast<std::int64_t>(std::min<std::uint64_t>(parent_[made_.size()], high - low));
    // A wide range is a size, which matters more than a switch does.
    const std::int64_t weight = high - low < kFewValues ? 1 : 3;
    const bool keeps = old && random_.between(1, 2 * std::ssize(parent_)) > changes_ * weight;
    const std::int64_t value = keeps ? *old : fresh(low, high, old);
    made_.push_back(value - low);
    hint(value);
    return value;
  }

  void hint(std::int64_t number) override {
    if (number > 2 && number >> 48 == 0) earlier_.push_back(number);
  }

  const Choices& made() const { return made_; }

 private:
  static constexpr std::int64_t kFewValues = 8;

  std::int64_t fresh(std::int64_t low, std::int64_t high, std::optional<std::int64_t> old) {
    for (int attempt = 0; attempt < 4 && high - low >= kFewValues && (high - low) >> 60 == 0; ++attempt) {
      const std::int64_t value = edge(low, high, old) + std::array{-1, 0, 0, 1}.at(random_.between(0, 3));
      if (value >= low && value <= high) return value;
    }
    return random_.between(low, high);
  }

  std::int64_t edge(std::int64_t low, std::int64_t high, std::optional<std::int64_t> old) {
    const auto bits = static_cast<std::int64_t>(
        std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(high, 1))));
    const std::int64_t earlier =
        earlier_.empty() ? low : earlier_[random_.between(0, std::ssize(earlier_) - 1)];
    switch (random_.between(0, 9)) {
      case 0: return low;
      case 1: return high;
      case 2: return std::int64_t{1} << random_.between(0, bits - 1);
      case 3: return std::int64_t{1} << std::max(random_.between(0, bits - 1), random_.between(0, bits - 1));
      case 4: return earlier;
      case 5: return earlier * random_.between(2, 8);
      case 6: return random_.between(low, high) / 32 * 32;
      case 7: return old.value_or(low + 1);
      case 8: return low + (random_.between(0, high - low) >> random_.between(0, bits - 1));
      default: return random_.between(low, high);
    }
  }

  const Choices& parent_;
  Random random_;
  std::int64_t changes_;
  Choices made_;
  std::vector<std::int64_t> earlier_;
};

}  // namespace

std::pair<FuzzCase, Choices> draw_case(const FuzzTarget& target, const CaseRequest& request) {
  const auto with = [&](auto draw) {
    FuzzCase c = target.draw(draw);
    return std::pair(std::move(c), draw.made());
  };
  if (request.kind == CaseRequest::steered) return with(SteeredDraw(request.choices, request.seed));
  return with(request.kind == CaseRequest::plain ? ChoiceDraw({}, request.seed)
                                                 : ChoiceDraw(request.choices));
}

CaseReport run_case(const FuzzTarget& target, const CaseRequest& request, bool in_full) {
  auto [c, choices] = draw_case(target, request);
  Features features;
  CaseOutcome outcome = c.run(features, in_full);
  if (outcome.finding && !in_full) outcome.finding->replay.clear();
  if (outcome.finding && in_full && outcome.finding->replay.empty()) outcome.finding->replay = c.replay();
  return {std::move(choices), features.hashes(), std::move(outcome)};
}

CaseRequest Corpus::next() {
  if (!waiting.empty()) {
    CaseRequest seed{CaseRequest::exact, std::move(waiting.front())};
    waiting.pop_front();
    return seed;
  }
  const std::int64_t roll = random_.between(0, 9);
  if (roll == 0) return {CaseRequest::plain, {}, random_.next()};
  if (roll <= 4 || entries.empty()) return {CaseRequest::steered, {}, random_.next()};
  // Of a few, the one whose feature has been met least.
  const Entry* parent = nullptr;
  for (int i = 0; i < 3; ++i) {
    const Entry& entry = entries[random_.between(0, std::ssize(entries) - 1)];
    if (parent == nullptr || hits[entry.feature] < hits[parent->feature]) parent = &entry;
  }
  return {CaseRequest::steered, parent->choices, random_.next()};
}

bool Corpus::learn(const CaseReport& report) {
  bool is_new = false;
  for (const std::uint64_t feature : report.features) {
    if (hits.size() >= kMaxFeatures && !hits.contains(feature)) continue;
    if (hits[feature]++ > 0 || is_new) continue;
    is_new = true;
    entries.push_back({report.choices, feature});
  }
  return is_new;
}

}  // namespace exactile
