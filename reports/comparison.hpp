#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"

namespace exactile {

enum class ChangeKind { newly_failing, no_longer_covered, newly_waived, fixed, still_failing, newly_covered };
constexpr auto names_of(ChangeKind) {
  return spellings("newly failing", "no longer covered", "newly waived or expected", "fixed", "still failing",
                   "newly covered");
}

struct Change {
  ChangeKind kind;
  std::string id;
  std::optional<Status> before;  // nothing if the id is not in that run
  std::optional<Status> after;
  std::string note;
};

/// A run beside an earlier one, id by id.
struct Comparison {
  std::string baseline;          // its label
  std::string baseline_origin;   // its commit and its time
  std::vector<Change> changes;   // by kind
  bool could_not_check = false;  // nothing was judged, or a check that is new to this run is undecided

  std::size_t count(ChangeKind kind) const;
  /// 1 if anything is newly failing or no longer covered; failures that were already there do not count.
  int exit_status() const;
  /// "Regressed", "No regression" or "Could not check".
  std::string outcome() const;
};

Comparison compare_runs(const Run& baseline, const Run& run);

}  // namespace exactile
