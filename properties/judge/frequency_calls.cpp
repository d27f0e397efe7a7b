#include "properties/judge/frequency_calls.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "properties/judge/frequency.hpp"
#include "properties/judge/placement.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/judge/verdict.hpp"

namespace exactile {

std::optional<Finding> test_frequencies(Rig& rig, std::uint64_t seed, Result& result, Observations& wrong) {
  constexpr std::size_t kTrials = 1 << 19;
  const Conversion& conversion = rig.conversion();
  const std::size_t length = calls_are_cheap(rig) ? kTrials / 32 : kTrials / 2;
  const std::vector<Code> probes = frequency_probes(conversion, seed, kTrials);
  FrequencyTest test(conversion, rig.tolerance().false_alarm, length + 51 * kLanes);
  Random random(seed);
  Call call;
  for (std::size_t first = 0; first < probes.size(); first += length) {
    call.elements.clear();
    for (const Code input : std::span(probes).subspan(first, length))
      call.elements.push_back(
          expect(conversion, input, random.next() & low_bits(conversion.policy().random_bits)));
    if (const std::optional<SubjectFault> fault = rig.attempt(call))
      return shrink_call(rig, call, {fault->cause, fault->what()});
    for (const Observation& o : call.elements) {
      test.add(o.input, o.actual);
      if (!is_right(conversion, o)) wrong.push_back(o);
    }
    std::ranges::stable_sort(wrong, {}, &Observation::input);
  }
  result.details["statistical test"] = test.sensitivity();
  std::optional<Finding> finding = test.finding();
  if (finding && !rig.subject().origin.empty()) {
    finding->replay = replay_text("frequency", conversion.id(),
                                  {{"conversion", conversion_json(conversion)},
                                   {"subject", rig.subject().origin},
                                   {"tolerance", rig.tolerance().text()},
                                   {"seed", seed}});
  }
  return finding;
}

Result replay_frequency(const nlohmann::json& file) {
  const Conversion conversion = conversion_of(file.at("conversion"));
  const Subject subject = saved_subject(conversion, file);
  Rig rig(conversion, subject, saved_tolerance(file));
  Result result = begin_result(conversion, subject.name, rig.tolerance());
  result.evidence.cases = 1;
  Observations wrong;
  if (const std::optional<Finding> finding = test_frequencies(rig, file.at("seed"), result, wrong))
    result.findings = {*finding};
  if (!wrong.empty())
    result.findings.push_back(Diagnoser(conversion, wrong).diagnosis_of(wrong.front()).finding);
  result.conclude();
  return result;
}

}  // namespace exactile
