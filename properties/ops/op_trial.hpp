#pragma once

#include "core/result.hpp"
#include "properties/judge/tolerance.hpp"
#include "properties/ops/op.hpp"

namespace exactile {

/// One case with what a subject made of it.
struct OpTrial {
  OpCase c;
  Outputs before;  // what the outputs held when the subject started
  Outputs expected;
  Outputs actual;

  bool has_elements() const;
};

/// A trial whose outputs are yet to be written. Poison is the expected bytes inverted, so it can never pass.
/// Nothing if the reference refuses the data.
std::optional<OpTrial> begin_trial(const Op& op, OpCase c);

/// The reference run on inverted outputs. Where it differs from `expected`, the op leaves an element alone.
Outputs untouched_outputs(const Op& op, const OpTrial& trial);

/// The reference with each quotient moved by up to `most` ulps; none if the op does not divide.
std::vector<Outputs> with_quotient_errors(const Op& op, const OpCase& c, int most);

/// Any NaN matches any NaN.
inline bool same_value(const Format& format, Code a, Code b) {
  return a == b || (format.is_nan(a) && format.is_nan(b) && std::max(a, b) <= format.mask());
}

struct WrongElement {
  const std::string* output;
  std::int64_t index;
};

/// `tolerated` gains those that only the tolerance allows.
std::vector<WrongElement> wrong_elements(const Op& op, const OpTrial& trial, const Tolerance& tolerance,
                                         std::uint64_t* tolerated = nullptr);

/// Throws an InputError if the tolerance means nothing for the op.
void require_tolerance_applies(const Op& op, const Tolerance& tolerance);

/// Keeps the first few trials that fail and that pass.
class TrialSample {
 public:
  static constexpr std::size_t kMost = 12;  // of those that fail, and as many of those that pass

  /// A waiver may cover the first failures, and must not hide a later one of another cause.
  explicit TrialSample(bool keeps_every_failure) : keeps_every_failure_(keeps_every_failure) {}

  void add(OpTrial trial, bool failed) {
    if (failed ? is_full() : passed_ == kMost) return;
    ++(failed ? failed_ : passed_);
    trials_.insert(failed ? trials_.begin() + static_cast<std::ptrdiff_t>(failed_ - 1) : trials_.end(),
                   std::move(trial));
  }
  bool is_full() const { return failed_ == kMost && !keeps_every_failure_; }
  const std::vector<OpTrial>& trials() const { return trials_; }

 private:
  bool keeps_every_failure_;
  std::vector<OpTrial> trials_;  // the failed ones first
  std::size_t failed_ = 0;
  std::size_t passed_ = 0;
};

/// "data float32[8], b float32[4], slices=2"
std::string describe(const OpCase& c);

}  // namespace exactile
