#include "properties/judge/judge.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/findings.hpp"
#include "properties/judge/frequency_calls.hpp"
#include "properties/judge/placement.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/judge/verdict.hpp"

namespace exactile {
namespace {

class Examination {
 public:
  Examination(const Conversion& conversion, const Subject& subject, const Observations& stimulus,
              const JudgeOptions& options)
      : conversion_(conversion),
        options_(options),
        observations_(stimulus),
        rig_(conversion, subject, tolerance_for(conversion, options.tolerance, subject.takes_random_bits)) {}

  /// False if a fault stopped it early.
  bool run_stimulus() {
    if (!run_shifted(observations_, 0)) return false;
    if (!all_right() && is_repeatable() && !(settle_by_majority() && run_telling_inputs())) return false;
    tolerated_ = std::ranges::count_if(observations_, &Observation::tolerated);
    return true;
  }

  void run_placements(const Observations& hard_if_all_right) {
    if (has_hung()) return;
    const bool goes_deep = options_.in_depth && calls_are_cheap(rig_) && is_repeatable();
    if (goes_deep && !run_in_every_lane()) return;
    for (const Finding& finding :
         check_placements(rig_, all_right() ? hard_if_all_right : hard_values(conversion_, observations_))) {
      if (finding.cause != "position" || is_repeatable() || all_right()) {
        add(finding);
      } else if (finding.codes) {
        // A random subject that is wrong now and then would seem to be wrong by position, so its value
        // counts.
        Observation wrong = expect(conversion_, finding.codes->input);
        wrong.expected.code = finding.codes->expected;
        wrong.actual = finding.codes->actual;
        observe({wrong});
      }
    }
    if (!goes_deep || unsteady_ || !findings_.empty()) return;
    if (const std::optional<Finding> finding = check_tail_values(rig_, observations_)) add(*finding);
  }

  void run_frequency_test(Result& result) {
    if (rig_.tolerance().kind != Tolerance::statistical) return;
    Observations wrong;
    if (const auto finding = test_frequencies(rig_, options_.seed, result, wrong)) add(*finding);
    observe(wrong);
  }

  /// Returns how many inputs are unspecified, or nothing if a fault stopped it early.
  std::optional<std::uint64_t> run_sweep() {
    if (has_hung()) return std::nullopt;
    JudgeOptions options = options_;
    options.tolerance = rig_.tolerance();
    try {
      const Sweep found = sweep(conversion_, rig_.subject(), options);
      counted_ = swept_inputs(options.shard);
      unlisted_ = found.unlisted;
      tolerated_ = found.tolerated;
      if (unlisted_ > 0 || conversion_.needs_random_bits()) {
        observe(found.mismatches);
      } else if (!found.mismatches.empty()) {
        observations_ = with_context(conversion_, found.mismatches, observations_, counted_.last);
      }
      return found.unspecified;
    } catch (const SweepFault& fault) {
      Call call;
      for (Code i = 0; i < fault.count; ++i) call.elements.push_back(expect(conversion_, fault.first + i));
      add(shrink_call(rig_, call, {fault.cause, fault.what()}));
      return std::nullopt;
    }
  }

  void diagnose_values() {
    // With inputs left unlisted, no waiver can be known to cover all of its cause.
    const Diagnoser diagnoser(conversion_, observations_, unlisted_ > 0 ? Waivers{} : options_.waivers,
                              counted_);
    const bool may_probe = !has_hung() && is_repeatable();
    for (const Diagnosis& diagnosis : diagnoser.diagnoses()) {
      std::optional<Finding> positional =
          may_probe ? depends_on_position(rig_, diagnosis.witness) : std::nullopt;
      if (!positional) {
        findings_.push_back(replayable(conversion_, diagnosis, rig_.subject().origin, rig_.tolerance()));
        continue;
      }
      if (positional->replay.empty()) {
        positional = replayable(conversion_, diagnosis, {}, rig_.tolerance());
        positional->cause = "position";
        positional->message.insert(0, "is wrong only among other inputs; there it ");
        positional->waiver.clear();
      }
      add(*positional);
    }
    if (unsteady_ && may_probe && !has_cause(findings_, "position")) {
      Finding finding = depends_on_position(rig_, *unsteady_)
                            .value_or(Finding{"position", "gives different results for one input"});
      if (finding.witness.empty()) show_witness(finding, conversion_, *unsteady_);
      add(finding);
    }
    for (Finding& finding : findings_) {
      if (finding.cause == "position") finding.lanes = lanes_;
    }
    if (unlisted_ > 0)
      findings_.front().message += fmt::format("; {} more wrong inputs are not sorted by cause", unlisted_);
  }

  const std::vector<Finding>& findings() const { return findings_; }
  const Observations& observations() const { return observations_; }
  std::uint64_t tolerated() const { return tolerated_; }

 private:
  bool has_hung() const { return has_cause(findings_, "timeout"); }
  bool is_repeatable() const { return !conversion_.needs_random_bits() || rig_.subject().takes_random_bits; }
  bool all_right() const {
    return std::ranges::all_of(observations_, std::bind_front(is_right, std::cref(conversion_)));
  }

  void add(const Finding& finding) {
    if (!has_cause(findings_, finding.cause)) findings_.push_back(finding);
  }

  /// `more` is in order of input.
  void observe(const Observations& more) {
    const auto middle = observations_.insert(observations_.end(), more.begin(), more.end());
    std::ranges::inplace_merge(observations_, middle, {}, &Observation::input);
  }

  /// Two more runs in other lanes. What most of them give is the subject's answer; the rest is position.
  bool settle_by_majority() {
    std::array<Observations, 2> others = {observations_, observations_};
    if (!run_shifted(others[0], 21) || !run_shifted(others[1], 38)) return false;
    for (std::size_t i = 0; i < observations_.size(); ++i) {
      if (is_right(conversion_, observations_[i]) != is_right(conversion_, others[0][i]) && !unsteady_)
        unsteady_ = observations_[i];
      if (others[0][i].actual == others[1][i].actual) observations_[i] = others[0][i];
    }
    return true;
  }

  bool run_telling_inputs() {
    if (conversion_.from().bits <= 16 || unsteady_) return true;
    Observations more;
    for (const Code input : telling_inputs(conversion_, observations_, options_.seed))
      more.push_back(expect(conversion_, input));
    if (!run_shifted(more, 0)) return false;
    observe(more);
    return true;
  }

  bool run_in_every_lane() {
    constexpr std::size_t kMostInputs = 1 << 16;
    Observations right;
    for (std::size_t i = 0; i < observations_.size(); i += observations_.size() / kMostInputs | 1) {
      if (is_right(conversion_, observations_[i])) right.push_back(observations_[i]);
    }
    for (std::size_t shift = 0; shift < kLanes; ++shift) {
      if (!run_shifted(right, shift)) return false;
      for (std::size_t i = 0; i < right.size(); ++i) {
        if (is_right(conversion_, right[i])) continue;
        if (!unsteady_) unsteady_ = right[i];
        lanes_.resize(kLanes);
        ++lanes_[(i + shift) % kLanes];
      }
    }
    return true;
  }

  /// Each call is a whole number of vectors on aligned buffers, so that tails play no part yet.
  bool run_shifted(Observations& observations, std::size_t shift) {
    constexpr std::size_t kVector = 256;
    const std::size_t batch =
        std::max(std::min(rig_.subject().batch, Rig::kMaxElements - kVector) / kLanes * kLanes, 2 * kLanes) -
        kLanes;
    Call call;
    for (auto next = observations.begin(); next != observations.end();) {
      const auto count = std::min(static_cast<std::ptrdiff_t>(batch), observations.end() - next);
      call.elements.assign(shift, *next);
      call.elements.insert(call.elements.end(), next, next + count);
      call.elements.resize((call.elements.size() + kVector - 1) / kVector * kVector, *next);
      if (const std::optional<SubjectFault> fault = rig_.attempt(call)) {
        add(shrink_call(rig_, call, {fault->cause, fault->what()}));
        return false;
      }
      next = std::copy_n(call.elements.begin() + static_cast<std::ptrdiff_t>(shift), count, next);
    }
    return true;
  }

  const Conversion& conversion_;
  const JudgeOptions& options_;
  Observations observations_;
  Rig rig_;
  std::optional<Observation> unsteady_;
  std::vector<std::uint64_t> lanes_;
  CodeRange counted_;
  std::uint64_t unlisted_ = 0;
  std::uint64_t tolerated_ = 0;
  std::vector<Finding> findings_;
};

}  // namespace

Result judge(const Conversion& conversion, const std::vector<Subject>& subjects,
             const JudgeOptions& options) {
  const Observations stimulus = expect_stimulus(conversion, options.seed);
  const Observations hard = hard_values(conversion, stimulus);
  const bool sweeps = options.exhaustive && conversion.from().bits == 32;
  const bool is_part = sweeps && options.shard.count > 1;
  bool visits_all = sweeps || conversion.from().bits <= 16;
  std::vector<std::string> names;
  for (const Subject& subject : subjects) names.push_back(subject.name);
  const Tolerance tolerance = tolerance_for(conversion, options.tolerance,
                                            std::ranges::all_of(subjects, &Subject::takes_random_bits));
  Result result = begin_result(conversion, fmt::format("{}", fmt::join(names, ", ")), tolerance);
  Evidence& evidence = result.evidence;
  evidence.cases = subjects.empty() ? 0 : stimulus.size();
  evidence.unspecified =
      std::ranges::count_if(stimulus, [](const Observation& o) { return !o.expected.specified; });

  std::uint64_t tolerated = 0;
  for (const Subject& subject : subjects) {
    Examination examination(conversion, subject, stimulus, options);
    const bool complete = examination.run_stimulus();
    if (complete && (!is_part || options.shard.index == 0)) {
      examination.run_frequency_test(result);
      examination.run_placements(hard);
    }
    if (const auto unspecified = complete && sweeps ? examination.run_sweep() : std::nullopt) {
      const CodeRange swept = swept_inputs(options.shard);
      evidence.cases = swept.last - swept.first + 1;
      evidence.unspecified = *unspecified;
    } else if (sweeps || !complete) {
      visits_all = false;
      evidence.unverified = {complete ? "a fault stopped the sweep: only sampled values verified"
                                      : "a fault stopped the run: values unverified"};
    }
    if (complete) examination.diagnose_values();
    tolerated += examination.tolerated();
    for (Finding finding : examination.findings()) {
      if (subjects.size() > 1) finding.message = subject.name + " " + finding.message;
      result.findings.push_back(std::move(finding));
    }
    const bool values_tell_all =
        std::ranges::all_of(result.findings, [](const Finding& f) { return !f.ranges.empty(); });
    if (options.in_depth && subjects.size() == 1 && values_tell_all)
      note_matching_profiles(result, conversion, examination.observations());
  }
  visits_all = visits_all && !conversion.needs_random_bits();
  if (visits_all && is_part) {
    const CodeRange swept = swept_inputs(options.shard);
    result.details[kSweptPart] =
        fmt::format("{}..{}", conversion.from().hex(swept.first), conversion.from().hex(swept.last));
  }
  evidence.kind = visits_all && !is_part ? EvidenceKind::exhaustive : EvidenceKind::sampled;
  if (evidence.kind == EvidenceKind::sampled) evidence.seed = options.seed;
  finish_result(result, tolerated);
  // A part may hold only unspecified inputs, and the sampled ones were judged all the same.
  if (is_part && result.status == Status::unknown && !subjects.empty()) result.status = Status::pass;
  return result;
}

}  // namespace exactile
