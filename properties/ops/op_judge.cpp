#include "properties/ops/op_judge.hpp"

#include <algorithm>

#include "core/findings.hpp"
#include "properties/judge/choices.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/verdict.hpp"
#include "properties/ops/op_json.hpp"

namespace exactile {
namespace {

Finding fault_finding(const SubjectFault& fault, const OpCase& c) {
  return {.cause = fault.cause, .message = fault.what(), .witness = {{"case", describe(c)}}};
}

class OpExamination {
 public:
  OpExamination(const Op& op, const OpSubject& subject, const OpJudgeOptions& options)
      : op_(op),
        subject_(subject),
        options_(options),
        pins_(op, options.pins),
        result_(begin_op_result(op, subject.name, options.tolerance)),
        sample_(std::ranges::any_of(options.waivers,
                                    [&](const Waiver& w) { return w.is_for(result_.id, w.cause); })) {}

  Result run() && {
    const std::uint64_t cases =
        std::uint64_t{subject_.calls_are_cheap ? 400U : 40U} * (options_.full ? 10 : 1);
    Random seeds(options_.seed);
    const std::uint64_t most_calls = cases * (subject_.calls_are_cheap ? 20 : 3);
    const auto wants_more = [&] {
      return result_.evidence.cases - declined_ < cases && result_.evidence.cases < most_calls;
    };
    for (std::uint64_t draws = 0; wants_more() && draws < 100 * cases && goes_on(); ++draws) {
      ChoiceDraw draw({}, seeds.next());
      if (std::optional<OpCase> c = pins_.draw(draw)) try_case(std::move(*c), draw.made());
    }
    for (const OpExample& example : op_.examples) {
      if (!options_.full || example.purpose != OpExample::real_size || !goes_on()) continue;
      if (std::optional<OpCase> c = pins_.fit(example.make())) try_case(std::move(*c), {});
    }
    const std::vector<Finding> causes = diagnose_op(op_, sample_.trials(), options_.tolerance);
    for (const Finding& finding : causes) result_.findings.push_back(shrunk_values(finding, causes));
    result_.evidence.seed = options_.seed;
    if (declined_ > 0)
      result_.evidence.unverified.push_back(fmt::format(
          "{} of {} cases declined by the subject: those unverified", declined_, result_.evidence.cases));
    if (!goes_on())
      result_.evidence.unverified.emplace_back(
          "it stopped once there were faults enough to diagnose: further cases unverified");
    note_pins(result_, options_.pins);
    result_.details[kSample] = fmt::format("{} cases", cases);
    for (const auto& [key, value] : options_.pins)
      result_.details[kSample] += fmt::format(", {}={}", key, value);
    return finish_op_result(std::move(result_), tolerated_);
  }

 private:
  bool goes_on() const { return faults_ < TrialSample::kMost && !sample_.is_full(); }
  int budget() const { return subject_.calls_are_cheap ? 400 : 40; }

  void try_case(OpCase c, const Choices& choices) {
    std::optional<OpTrial> trial = begin_trial(op_, std::move(c));
    if (!trial) return;
    ++result_.evidence.cases;
    try {
      const bool accepted = subject_.call(trial->c, trial->actual);
      declined_ += accepted ? 0 : 1;
      result_.evidence.unspecified += accepted && trial->has_elements() ? 0 : 1;
      if (!accepted) return;
      const bool failed = !wrong_elements(op_, *trial, options_.tolerance, &tolerated_).empty();
      if (failed) failed_choices_.push_back(choices);
      sample_.add(std::move(*trial), failed);
    } catch (const SubjectFault& fault) {
      faults_ += fault.cause == "timeout" ? TrialSample::kMost : 1;
      if (!has_cause(result_.findings, fault.cause))
        result_.findings.push_back(shrunk_fault(fault, *trial, choices));
    }
  }

  /// `keep` gets each smaller case that the subject is called on, with its fault if it has one.
  void shrink(const Choices& choices,
              const std::function<bool(const OpTrial&, const SubjectFault*)>& keep) const {
    const Deadline deadline = after(Seconds(kShrinkSeconds));
    const auto fails = [&](Draw& draw) {
      std::optional<OpCase> c = std::chrono::steady_clock::now() < deadline ? pins_.draw(draw) : std::nullopt;
      std::optional<OpTrial> trial = c ? begin_trial(op_, std::move(*c)) : std::nullopt;
      try {
        return trial && subject_.call(trial->c, trial->actual) && keep(*trial, nullptr);
      } catch (const SubjectFault& fault) {
        return keep(*trial, &fault);
      }
    };
    const auto failing = [&](const Choices& candidate) {
      ChoiceDraw draw(candidate);
      return fails(draw) ? std::optional(draw.made()) : std::nullopt;
    };
    shrink_choices(choices, failing, budget());
  }

  Finding shrunk_fault(const SubjectFault& first, const OpTrial& trial, const Choices& choices) const {
    Finding finding;
    const auto keep = [&](const OpTrial& t, const SubjectFault* fault) {
      if (fault == nullptr || fault->cause != first.cause) return false;
      finding = fault_finding(*fault, t.c);
      finding.replay = op_call_replay(t, subject_.origin, options_.tolerance);
      return true;
    };
    keep(trial, &first);
    shrink(choices, keep);
    return finding;
  }

  Finding shrunk_values(Finding finding, const std::vector<Finding>& causes) const {
    const auto keep = [&](const OpTrial& t, const SubjectFault* fault) {
      const std::optional<Finding> shown =
          fault == nullptr ? shown_by(op_, t, options_.tolerance, finding, causes) : std::nullopt;
      if (!shown) return false;
      finding.witness = shown->witness;
      finding.replay = op_call_replay(t, subject_.origin, options_.tolerance);
      return true;
    };
    for (std::size_t i = 0; i < failed_choices_.size(); ++i) {
      if (!keep(sample_.trials()[i], nullptr)) continue;
      shrink(failed_choices_[i], keep);
      break;
    }
    return finding;
  }

  const Op& op_;
  const OpSubject& subject_;
  const OpJudgeOptions& options_;
  Pins pins_;
  Result result_;
  TrialSample sample_;
  std::vector<Choices> failed_choices_;
  std::size_t faults_ = 0;
  std::uint64_t declined_ = 0;
  std::uint64_t tolerated_ = 0;
};

}  // namespace

Result begin_op_result(const Op& op, const std::string& subject, const Tolerance& tolerance) {
  require_tolerance_applies(op, tolerance);
  return {.id = fmt::format("op/{}/subject", op.name),
          .subject = subject,
          .description = "The subject's outputs against the exact reference.",
          .evidence = {.assumptions = op.assumptions, .tolerance = tolerance.in_words()},
          .source = op.source};
}

void note_pins(Result& result, const std::map<std::string, std::string>& pins) {
  for (const auto& [key, value] : pins) {
    // Another profile is another requirement, not a part of this one.
    if (!same_name(key, "profile") && !same_name(value, "any"))
      result.evidence.unverified.push_back(
          fmt::format("the cases were limited: all but {}={} unverified", key, value));
  }
}

Result finish_op_result(Result result, std::uint64_t tolerated) {
  if (!result.evidence.tolerance.empty()) result.details[kTolerated] = std::to_string(tolerated);
  result.conclude();
  if (result.status == Status::unknown) result.details["unknown"] = "no output element was judged";
  return result;
}

std::string op_call_replay(const OpTrial& trial, const SubjectOrigin& origin, const Tolerance& tolerance) {
  nlohmann::json body = {{"subject", origin}, {"tolerance", tolerance.text()}};
  if (origin.empty()) {
    body["outputs"] = tensors_json(trial.actual);
    if (body["outputs"].is_null()) return {};
  }
  return case_replay("op-call", fmt::format("op/{}/subject", trial.c.op), trial.c, body);
}

Result judge_op(const Op& op, const OpSubject& subject, const OpJudgeOptions& options) {
  return OpExamination(op, subject, options).run();
}

std::optional<std::vector<Finding>> judge_op_case(const Op& op, const OpSubject& subject, const OpCase& c,
                                                  const Tolerance& tolerance) {
  std::optional<OpTrial> trial = begin_trial(op, c);
  std::vector<Finding> findings;
  try {
    if (!trial || !subject.call(c, trial->actual)) return std::nullopt;
    findings = classify_op(op, {&*trial, 1}, tolerance);
  } catch (const SubjectFault& fault) {
    findings = {fault_finding(fault, c)};
  }
  for (Finding& finding : findings)
    finding.replay = trial ? op_call_replay(*trial, subject.origin, tolerance) : "";
  return findings;
}

Result replay_op_call(const nlohmann::json& file) {
  const OpCase c = saved_case(file);
  const Op& op = find_op(c.op);
  const auto origin = file.at("subject").get<SubjectOrigin>();
  const auto recorded = [&](const OpCase&, Outputs& outputs) {
    const Outputs saved = saved_tensors(file.at("outputs"));
    for (auto& [name, tensor] : outputs) {
      require(saved.contains(name) && saved.at(name).bytes.size() == tensor.bytes.size(),
              "its output {} is missing or of the wrong size", name);
      tensor.bytes = saved.at(name).bytes;
    }
    return true;
  };
  const OpSubject subject =
      origin.empty() ? OpSubject{"recorded outputs", recorded} : program_op_subject(Program::of(origin));
  const Tolerance tolerance = saved_tolerance(file);
  Result result = begin_op_result(op, subject.name, tolerance);
  if (const auto findings = judge_op_case(op, subject, c, tolerance)) {
    result.evidence.cases = 1;
    result.findings = *findings;
  }
  return finish_op_result(std::move(result), 0);
}

}  // namespace exactile
