#pragma once

#include <deque>
#include <unordered_map>

#include "properties/fuzz/target.hpp"

namespace exactile {

/// How to make one case.
struct CaseRequest {
  enum Kind {
    exact,    // these choices, and the least after them
    plain,    // the generator as it is
    steered,  // these choices with a few changed, and any new ones aimed at edges
  };
  Kind kind = exact;
  Choices choices;
  std::uint64_t seed = 0;
};

struct CaseReport {
  Choices choices;  // those really made
  std::vector<std::uint64_t> features;
  CaseOutcome outcome;
};

/// The case, and the choices that it made.
std::pair<FuzzCase, Choices> draw_case(const FuzzTarget& target, const CaseRequest& request);

/// With `in_full`, a finding has its replay.
CaseReport run_case(const FuzzTarget& target, const CaseRequest& request, bool in_full = false);

/// The cases of one target that each reached something new, and the choice of the next case.
class Corpus {
 public:
  /// Past this it keeps no more, so that memory stays flat.
  static constexpr std::size_t kMaxFeatures = 1 << 15;

  struct Entry {
    Choices choices;
    std::uint64_t feature;  // one that it was the first to reach
  };

  explicit Corpus(std::uint64_t seed) : random_(seed) {}

  CaseRequest next();
  /// True if the case reached something new.
  bool learn(const CaseReport& report);

  std::deque<Choices> waiting;  // seeds that have yet to run
  std::vector<Entry> entries;
  std::unordered_map<std::uint64_t, std::uint64_t> hits;  // by feature

 private:
  static constexpr std::int64_t kYouth = 1000;  // cases

  Random random_;
  std::int64_t learnt_ = 0;
};

}  // namespace exactile
