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
    if (high - low >= kFewValues) hint(value);
    return value;
  }

  void hint(std::int64_t number) override {
    if (number > 2 && number >> 48 == 0) earlier_.push_back(number);
  }

  const Choices& made() const { return made_; }

 private:
  static constexpr std::int64_t kFewValues = 8;

  std::int64_t fresh(std::int64_t low, std::int64_t high, std::optional<std::int64_t> old) {
    if (high - low < kFewValues) return random_.between(0, 5) == 0 ? high : random_.between(low, high);
    for (int attempt = 0; attempt < 4 && (high - low) >> 60 == 0; ++attempt) {
      const std::int64_t value = edge(low, high, old);
      if (value >= low && value <= high) return value;
    }
    return random_.between(low, high);
  }

  std::int64_t edge(std::int64_t low, std::int64_t high, std::optional<std::int64_t> old) {
    const auto bits = static_cast<std::int64_t>(
        std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(high, 1))));
    const std::int64_t earlier =
        earlier_.empty() ? low - 2 : earlier_[random_.between(0, std::ssize(earlier_) - 1)];
    // One past a boundary starts a new tile or core, which is where more goes wrong than one short of it.
    const std::int64_t nudge = std::array{-1, 0, 0, 1, 1}.at(random_.between(0, 4));
    switch (random_.between(0, 11)) {
      case 0: return low + (nudge < 0 ? 1 : 0);
      case 1:
      case 2: return high - (nudge < 0 ? 1 : 0);
      case 3: return (std::int64_t{1} << random_.between(0, bits - 1)) + nudge;
      case 4:
      case 5:
        return (std::int64_t{1} << std::max(random_.between(0, bits - 1), random_.between(0, bits - 1))) +
               nudge;
      case 6: return earlier + nudge;
      case 7: return earlier * random_.between(1, 8) + nudge;
      case 8:
      case 9: return (random_.between(low, high) >> random_.between(0, 2)) / 32 * 32 + nudge;
      case 10: return old.value_or(low - 2) + nudge;
      default: return low + (random_.between(0, high - low) >> random_.between(0, bits - 1));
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
  if (random_.between(0, 19) == 0) return {CaseRequest::plain, {}, random_.next()};
  // While most cases are still new, a fresh one finds more than a mutant does.
  const bool is_young = random_.between(0, kYouth + learnt_) < kYouth;
  if (is_young || random_.between(0, 9) < 4 || entries.empty())
    return {CaseRequest::steered, {}, random_.next()};
  // Of a few, the one whose feature has been met least.
  const Entry* parent = nullptr;
  for (int i = 0; i < 3; ++i) {
    const Entry& entry = entries[random_.between(0, std::ssize(entries) - 1)];
    if (parent == nullptr || hits[entry.feature] < hits[parent->feature]) parent = &entry;
  }
  return {CaseRequest::steered, parent->choices, random_.next()};
}

bool Corpus::learn(const CaseReport& report) {
  ++learnt_;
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
