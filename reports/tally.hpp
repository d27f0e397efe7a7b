#pragma once

#include "reports/wording.hpp"

namespace exactile::reports {

using Texts = std::vector<std::string>;

/// The distinct texts that `texts_of` gives for the results, each with how many gave it, commonest first.
class Tally {
 public:
  Tally(const Run& run, Texts (*texts_of)(const Result&));

  /// How many gave any.
  std::uint64_t results() const { return results_; }
  const Texts& texts() const { return texts_; }
  View view() const;

 private:
  Texts texts_;
  std::vector<std::uint64_t> counts_;
  std::uint64_t results_ = 0;
};

Texts tolerance_of(const Result& result);
Texts unverified_of(const Result& result);
/// None for a proof, whose assumptions bound its claim and are listed with it.
Texts assumptions_of(const Result& result);

std::uint64_t count_of(const Run& run, Status status);

}  // namespace exactile::reports
