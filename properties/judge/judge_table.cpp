#include "properties/judge/judge.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/judge/verdict.hpp"
#include "reference/convert.hpp"

namespace exactile {

Result judge_table(const Conversion& conversion, const RunTable& table, const std::string& name,
                   const SubjectOrigin& origin, const JudgeOptions& options) {
  const Format& from = conversion.from();
  const Tolerance tolerance = tolerance_for(conversion, options.tolerance, true);
  const Sweep found = compare_tables(conversion, reference::run_table(conversion), table, tolerance);
  Result result = begin_result(conversion, name, tolerance);
  result.evidence.kind = EvidenceKind::exhaustive;
  result.evidence.cases = from.bits < 64 ? from.mask() + 1 : from.mask();  // 2^64 does not fit
  result.evidence.unspecified = found.unspecified;
  if (!found.mismatches.empty()) {
    const Diagnoser diagnoser(conversion,
                              with_context(conversion, found.mismatches, expect_stimulus(conversion, 0)),
                              options.waivers);
    for (const Diagnosis& diagnosis : diagnoser.diagnoses())
      result.findings.push_back(replayable(conversion, diagnosis, origin, tolerance));
  }
  if (options.in_depth) {
    Observations runs;
    for (const OutputRun& run : table) runs.push_back({run.first, run.last, 0, {}, run.output});
    note_matching_profiles(result, conversion, runs);
  }
  finish_result(result, found.tolerated);
  return result;
}

}  // namespace exactile
