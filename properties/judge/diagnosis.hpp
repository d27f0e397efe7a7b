#pragma once

#include "core/waivers.hpp"
#include "properties/judge/fit.hpp"

namespace exactile {

/// The mismatches that have one cause, and one waiver or none.
struct Diagnosis {
  Finding finding;                   // all but its replay
  std::string behaviour;             // "rounds ties away from zero"
  Observation witness;               // the input of least magnitude
  std::int64_t first_position = -1;  // after a recount
};

/// Fits hypotheses to everything observed, right or wrong, and groups the wrong by cause.
class Diagnoser {
 public:
  /// Observations are in ascending order of input. Those outside `counted` only inform the fit.
  Diagnoser(const Conversion& conversion, const Observations& observations, const Waivers& waivers = {},
            CodeRange counted = {});

  /// Where the observations were only a sample: call this, and then `recount` with every wrong element.
  void forget_counts();
  void recount(const Observation& wrong, std::int64_t position);

  /// Of one wrong observation alone, by what was fitted.
  Diagnosis diagnosis_of(const Observation& wrong) const;

  /// The largest first.
  std::vector<Diagnosis> diagnoses() const;

 private:
  struct Group {
    const Cause* cause;
    const Waiver* waiver;
    Observation witness;
    std::uint64_t count = 0;
    std::vector<CodeRange> ranges;
    std::size_t last_member = 0;
    std::map<std::pair<bool, int>, std::uint64_t> binades;
    std::vector<std::uint64_t> lanes;
    std::int64_t first_position = -1;
  };

  const Cause& cause_of(const Observation& wrong) const;
  const Cause& cause_by_class(const Observation& wrong) const;
  Group& count(const Observation& wrong);
  Code end_of_same_waivers(const Observation& wrong) const;
  Diagnosis summarise(const Group& group) const;

  const Conversion& conversion_;
  Waivers waivers_;
  Explanation explanation_;
  Cause unexplained_;
  std::vector<Group> groups_;
};

/// The input, its two neighbours, and the expected and actual results.
void show_witness(Finding& finding, const Conversion& conversion, const Observation& observation);

/// "rounds ties away from zero; flushes subnormal results to zero"
std::string behaviours_of(const std::vector<Diagnosis>& diagnoses);

}  // namespace exactile
