#include "properties/judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "properties/judge/diagnosis.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/judge/placement.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/stimulus.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

Observation expect(const Conversion& conversion, Code input, std::uint32_t random = 0) {
  const reference::Outcome expected = reference::convert(conversion, input, random);
  return {input, input, random, expected, expected.code};
}

Observations expect_stimulus(const Conversion& conversion, std::uint64_t seed) {
  const auto [inputs, random] = make_stimulus(conversion, seed);
  Observations observations;
  observations.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    observations.push_back(expect(conversion, inputs[i], random.empty() ? 0 : random[i]));
  return observations;
}

/// A sweep lists only what was wrong. A diagnosis needs what was right as well: the stimulus, and the input
/// after each wrong run. Runs are cut at the stimulus too, so that each piece has one class.
Observations with_context(const Conversion& conversion, const Observations& wrong,
                          const Observations& stimulus) {
  Observations all;
  auto point = stimulus.begin();
  for (auto run = wrong.begin(); run != wrong.end(); ++run) {
    for (; point != stimulus.end() && point->input < run->input; ++point) {
      if (all.empty() || point->input > all.back().last) all.push_back(*point);
    }
    all.push_back(*run);
    for (; point != stimulus.end() && point->input <= run->last; ++point) {
      if (point->input == all.back().input) continue;
      all.back().last = point->input - 1;
      all.push_back({point->input, run->last, run->random, run->expected, run->actual});
    }
    const bool right_follows =
        run + 1 == wrong.end() ? run->last < conversion.from().mask() : run[1].input > run->last + 1;
    if (right_follows) all.push_back(expect(conversion, run->last + 1));
  }
  std::copy_if(point, stimulus.end(), std::back_inserter(all),
               [&](const Observation& o) { return o.input > all.back().last; });
  return all;
}

std::string lone_replay(const Conversion& conversion, const SubjectOrigin& origin,
                        const Diagnosis& diagnosis) {
  return call_replay(conversion, origin, {{diagnosis.witness}}, diagnosis.finding.cause);
}

class Examination {
 public:
  Examination(const Conversion& conversion, const Subject& subject, const Observations& stimulus)
      : conversion_(conversion), stimulus_(stimulus), observations_(stimulus), rig_(conversion, subject) {}

  /// False if a fault stopped it early.
  bool run_stimulus() {
    if (!run_shifted(observations_, 0)) return false;
    if (std::ranges::all_of(observations_, [&](const Observation& o) { return is_right(o); })) return true;
    // Two more runs in other lanes. What most of them give is the subject's answer; the rest is position.
    std::array<Observations, 2> others = {stimulus_, stimulus_};
    if (!run_shifted(others[0], 21) || !run_shifted(others[1], 38)) return false;
    for (std::size_t i = 0; i < observations_.size(); ++i) {
      if (is_right(observations_[i]) != is_right(others[0][i]) && !unsteady_) unsteady_ = observations_[i];
      if (others[0][i].actual == others[1][i].actual) observations_[i].actual = others[0][i].actual;
    }
    return true;
  }

  void run_placements(const Observations& hard_if_all_right) {
    const bool all_right =
        std::ranges::all_of(observations_, [&](const Observation& o) { return is_right(o); });
    for (const Finding& finding :
         check_placements(rig_, all_right ? hard_if_all_right : hard_values(conversion_, observations_)))
      add(finding);
  }

  /// Returns how many inputs are unspecified, or nothing if a fault stopped it early.
  std::optional<std::uint64_t> run_sweep(const JudgeOptions& options) {
    try {
      const Sweep found = sweep(conversion_, rig_.subject(), options.seed, options.progress);
      unlisted_ = found.unlisted;
      if (unlisted_ > 0 || conversion_.needs_random_bits()) {
        observations_.insert(observations_.end(), found.mismatches.begin(), found.mismatches.end());
        std::ranges::stable_sort(observations_, {}, &Observation::input);
      } else if (!found.mismatches.empty()) {
        observations_ = with_context(conversion_, found.mismatches, observations_);
      }
      return found.unspecified;
    } catch (const SweepFault& fault) {
      Call call;
      for (Code i = 0; i < fault.count; ++i) call.elements.push_back(expect(conversion_, fault.first + i));
      add(shrink_call(rig_, call, {fault.cause, fault.what()}));
      return std::nullopt;
    }
  }

  std::vector<Finding> conclude(bool values_are_complete) && {
    const bool hung = std::ranges::count(findings_, "timeout", &Finding::cause) != 0;
    for (Diagnosis& diagnosis :
         values_are_complete ? diagnose(conversion_, observations_) : std::vector<Diagnosis>{}) {
      diagnosis.finding.replay = lone_replay(conversion_, rig_.subject().origin, diagnosis);
      if (const std::optional<Finding> positional =
              hung ? std::nullopt : depends_on_position(rig_, diagnosis.witness)) {
        std::erase_if(findings_, [](const Finding& f) { return f.cause == "position"; });
        diagnosis.finding.cause = "position";
        diagnosis.finding.message =
            fmt::format("{}; there it {}", positional->message, diagnosis.finding.message);
        diagnosis.finding.replay =
            positional->replay.empty() ? recorded_replay(diagnosis) : positional->replay;
      }
      add(diagnosis.finding);
    }
    if (unsteady_ && !hung && std::ranges::count(findings_, "position", &Finding::cause) == 0) {
      Finding finding = depends_on_position(rig_, *unsteady_)
                            .value_or(Finding{"position", "gives different results for one input"});
      if (finding.witness.empty()) finding.witness = describe(conversion_, *unsteady_);
      add(finding);
    }
    if (unlisted_ > 0)
      findings_.front().message += fmt::format("; {} more wrong inputs are not sorted by cause", unlisted_);
    return std::move(findings_);
  }

 private:
  bool is_right(const Observation& o) const { return is_acceptable(conversion_, o.expected, o.actual); }
  std::string recorded_replay(const Diagnosis& diagnosis) const {
    return lone_replay(conversion_, {}, diagnosis);
  }

  void add(const Finding& finding) {
    if (std::ranges::count(findings_, finding.cause, &Finding::cause) == 0) findings_.push_back(finding);
  }

  /// Each call is a whole number of vectors on aligned buffers, so that tails play no part yet.
  bool run_shifted(Observations& observations, std::size_t shift) {
    constexpr std::size_t kVector = 256;
    const std::size_t batch = std::min(rig_.subject().batch, Rig::kMaxElements - kVector) - shift;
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
  const Observations& stimulus_;
  Observations observations_;
  Rig rig_;
  std::optional<Observation> unsteady_;
  std::uint64_t unlisted_ = 0;
  std::vector<Finding> findings_;
};

Result result_for(const Conversion& conversion, const std::string& subject) {
  return {.id = conversion.id(), .subject = subject, .evidence = {.assumptions = conversion.assumptions()}};
}

}  // namespace

Result judge(const Conversion& conversion, const std::vector<Subject>& subjects,
             const JudgeOptions& options) {
  const Observations stimulus = expect_stimulus(conversion, options.seed);
  const Observations hard = hard_values(conversion, stimulus);
  const bool sweeps = options.exhaustive && conversion.from().bits == 32;
  bool visits_all = (sweeps || conversion.from().bits <= 16) && !conversion.needs_random_bits();

  std::vector<std::string> names;
  for (const Subject& subject : subjects) names.push_back(subject.name);
  Result result = result_for(conversion, fmt::format("{}", fmt::join(names, ", ")));
  Evidence& evidence = result.evidence;
  evidence.cases = subjects.empty() ? 0 : stimulus.size();
  evidence.unspecified =
      std::ranges::count_if(stimulus, [](const Observation& o) { return !o.expected.specified; });

  for (const Subject& subject : subjects) {
    Examination examination(conversion, subject, stimulus);
    const bool complete = examination.run_stimulus();
    if (complete) examination.run_placements(hard);
    if (const auto unspecified = complete && sweeps ? examination.run_sweep(options) : std::nullopt) {
      evidence.cases = std::uint64_t{1} << 32;
      evidence.unspecified = *unspecified;
    } else if (sweeps || !complete) {
      visits_all = false;
    }
    for (Finding& finding : std::move(examination).conclude(complete)) {
      if (subjects.size() > 1) finding.message = subject.name + " " + finding.message;
      result.findings.push_back(std::move(finding));
    }
  }
  evidence.kind = visits_all ? EvidenceKind::exhaustive : EvidenceKind::sampled;
  if (!visits_all) evidence.seed = options.seed;
  result.conclude();
  return result;
}

Result judge_table(const Conversion& conversion, const RunTable& table, const std::string& name,
                   const SubjectOrigin& origin) {
  const Format& from = conversion.from();
  const Sweep found = compare_tables(conversion, reference::run_table(conversion), table);
  Result result = result_for(conversion, name);
  result.evidence.kind = EvidenceKind::exhaustive;
  result.evidence.cases = from.bits < 64 ? from.mask() + 1 : from.mask();  // 2^64 does not fit
  result.evidence.unspecified = found.unspecified;
  if (!found.mismatches.empty()) {
    for (Diagnosis& diagnosis :
         diagnose(conversion, with_context(conversion, found.mismatches, expect_stimulus(conversion, 0)))) {
      diagnosis.finding.replay = lone_replay(conversion, origin, diagnosis);
      result.findings.push_back(diagnosis.finding);
    }
  }
  result.conclude();
  return result;
}

}  // namespace exactile
