#include "properties/fuzz/fuzz_worker.hpp"

#include "properties/judge/program.hpp"

namespace exactile {
namespace {

using Json = nlohmann::json;

// A subject that leaks must not grow all night.
constexpr std::uint64_t kCasesInOneProcess = 20'000;
constexpr double kSeedingSeconds = 3600;
constexpr int kShrinkTries = 2000;

Json answer(const std::vector<FuzzTarget>& targets, const Json& question) {
  const FuzzTarget& target = targets.at(question["target"]);
  const CaseRequest request{question["kind"], question["choices"], question["seed"]};
  if (question["what"] == "seeds") return target.seeds();
  if (question["what"] == "choices") return draw_case(target, request).second;
  if (question["what"] == "replay") return draw_case(target, request).first.replay();
  const auto [choices, features, outcome] = run_case(target, request, question["what"] == "run in full");
  return {choices, features, outcome.is_judged,
          outcome.finding
              ? portable({.id = target.result.id, .status = Status::fail, .findings = {*outcome.finding}})
              : Json()};
}

}  // namespace

FuzzWorker::FuzzWorker(const std::vector<FuzzTarget>& targets, double timeout,
                       std::function<bool()> is_stopping)
    : timeout_(timeout),
      is_stopping_(std::move(is_stopping)),
      service_(std::bind_front(answer, std::cref(targets))) {}

Json FuzzWorker::ask(const char* what, std::size_t target, const CaseRequest& request, double timeout) {
  return service_.ask({{"what", what},
                       {"target", target},
                       {"kind", request.kind},
                       {"choices", request.choices},
                       {"seed", request.seed}},
                      timeout, is_stopping_);
}

CaseReport FuzzWorker::run(std::size_t target, const CaseRequest& request, bool in_full) {
  if (++cases_ % kCasesInOneProcess == 0) service_.restart();
  try {
    const Json report =
        ask(in_full ? "run in full" : "run", target, request, timeout_ + (in_full ? 2 * kShrinkSeconds : 0));
    if (report.is_null()) return {.outcome = {false}};
    return {report[0],
            report[1],
            {report[2],
             report[3].is_null() ? std::nullopt : std::optional(result_from(report[3]).findings.at(0))}};
  } catch (const SubjectFault& fault) {
    CaseReport report{
        request.choices, {}, {true, Finding{fault.cause, fmt::format("the worker {}", fault.what())}}};
    try {
      if (const Json choices = ask("choices", target, request, timeout_); !choices.is_null())
        report.choices = choices.get<Choices>();
    } catch (const SubjectFault&) {
      report.outcome.finding->message += ", while making the case";
    }
    return report;
  }
}

Finding FuzzWorker::shrink(std::size_t target, const CaseReport& failure, const Finding& finding) {
  Finding smallest = finding;
  bool reproduces = false;
  const Deadline deadline = after(Seconds(3 * kShrinkSeconds));
  const auto failing = [&](const Choices& choices, bool in_full = false) -> std::optional<Choices> {
    if (!in_full && std::chrono::steady_clock::now() > deadline) return std::nullopt;
    const CaseReport report = run(target, {CaseRequest::exact, choices}, in_full);
    if (!report.outcome.finding || report.outcome.finding->cause != finding.cause) return std::nullopt;
    smallest = *report.outcome.finding;
    reproduces = true;
    return report.choices;
  };
  const Choices choices = shrink_choices(failure.choices, failing, kShrinkTries);
  failing(choices, true);
  if (!reproduces && !is_stopping_()) smallest.message += "; it did not happen a second time";
  try {
    const Json replay =
        smallest.replay.empty() ? ask("replay", target, {CaseRequest::exact, choices}, timeout_) : Json();
    if (!replay.is_null()) smallest.replay = replay;
  } catch (const SubjectFault&) {
    smallest.message += "; no replay could be made";
  }
  return smallest;
}

std::optional<std::vector<Choices>> FuzzWorker::seeds(std::size_t target) {
  try {
    const Json seeds = ask("seeds", target, {}, kSeedingSeconds);
    return seeds.is_null() ? std::nullopt : std::optional(seeds.get<std::vector<Choices>>());
  } catch (const SubjectFault&) {
    return std::nullopt;  // `exactile prove` reports a solver that fails
  }
}

}  // namespace exactile
