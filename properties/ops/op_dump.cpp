#include "properties/ops/op_dump.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/findings.hpp"
#include "properties/judge/capture.hpp"
#include "properties/judge/dump_files.hpp"
#include "properties/ops/op_judge.hpp"

namespace exactile {
namespace {

std::optional<Finding> capture_error(const OpTrial& trial, const std::vector<WrongElement>& wrong) {
  constexpr std::int64_t kWindow = 1 << 13;
  const std::string& name = *wrong.front().output;
  const Tensor& want = trial.expected.at(name);
  const Tensor& got = trial.actual.at(name);
  const std::int64_t start = wrong.front().index / 8 * 8;
  const int bytes = want.format.bytes();
  const Bytes window(got.bytes.begin() + start * bytes,
                     got.bytes.begin() + std::min(start + kWindow, got.size()) * bytes);
  const auto accepts = [&](std::size_t i, Code code) {
    return code == want.at(start + static_cast<std::int64_t>(i));
  };
  if (std::optional<Finding> finding = find_misplaced_bytes(want.format, window, start, accepts))
    return finding;
  std::vector<WildOutput> wild;
  for (const auto& [output, index] : wrong) {
    if (*output == name) wild.push_back({index, want.at(index), got.at(index)});
  }
  // Results that are flushed or saturated are constant too, but they are all tiny or all large.
  const std::optional<Fill> fill = find_fill(want.format, wild);
  const auto is_ordinary = [&](const WildOutput& w) {
    return steps_between(want.format, w.expected, w.actual).value_or(~Code{0}) >> want.format.mantissa_bits >
           1;
  };
  if (!fill || std::ranges::none_of(wild, is_ordinary)) return std::nullopt;
  return fill->finding(want.format, std::ranges::count_if(wild, [&](const WildOutput& w) {
                         return fill->holds(w.position, w.actual);
                       }));
}

}  // namespace

Result judge_op_dumps(const Op& op, const std::vector<OpDump>& dumps, const RawLayout& layout,
                      const Tolerance& tolerance) {
  Result result = begin_op_result(op, "recorded outputs", tolerance);
  TrialSample sample(/*keeps_every_failure=*/true);
  std::uint64_t tolerated = 0;
  const auto add = [&](Finding finding, const OpTrial& trial) {
    finding.witness.push_back({"case", describe(trial.c)});
    if (finding.cause != "unknown-bits") finding.replay = op_call_replay(trial, {}, tolerance);
    if (!has_cause(result.findings, finding.cause)) result.findings.push_back(std::move(finding));
  };
  for (const OpDump& dump : dumps) {
    OpTrial trial{dump.c, op.prepare(dump.c)};
    trial.expected = trial.actual = trial.before;
    op.reference(dump.c, trial.expected);
    for (const auto& [name, path] : dump.outputs)
      require(trial.actual.contains(name), "{} has no output '{}'", op.name, name);
    for (auto& [name, tensor] : trial.actual) {
      require(dump.outputs.contains(name), "{} also needs --output {}=FILE", op.name, name);
      const std::string file = dump.outputs.at(name).string();
      const OnUnknown note = [&](std::int64_t element, std::int64_t line) {
        if (!has_cause(result.findings, "unknown-bits"))
          add({"unknown-bits",
               fmt::format("leaves bits undriven: element {} of {}, on line {}, has an X or Z digit", element,
                           file, line)},
              trial);
      };
      const TensorPath path(dump.outputs.at(name));
      TensorReader reader(path, tensor.format,
                          {.raw = applicable(layout, path.kind, tensor.format), .on_unknown = note});
      require_length(reader, file, tensor.size(), layout.packing);
      require(!states_format(path.kind) || shapes_agree(reader.layout().shape, tensor.shape),
              "{}: it has shape {}, where {} is due", file, to_string(reader.layout().shape),
              to_string(tensor.shape));
      reader.read(tensor.bytes);
    }
    ++result.evidence.cases;
    result.evidence.unspecified += trial.has_elements() ? 0 : 1;
    const std::vector<WrongElement> wrong = wrong_elements(op, trial, tolerance, &tolerated);
    if (const std::optional<Finding> capture = wrong.empty() ? std::nullopt : capture_error(trial, wrong)) {
      add(*capture, trial);
    } else {
      sample.add(std::move(trial), !wrong.empty());
    }
  }
  const std::vector<Finding> causes = diagnose_op(op, sample.trials(), tolerance);
  for (Finding finding : causes) {
    const auto trial = std::ranges::find_if(sample.trials(), [&](const OpTrial& t) {
      return shown_by(op, t, tolerance, finding, causes).has_value();
    });
    if (trial != sample.trials().end()) finding.replay = op_call_replay(*trial, {}, tolerance);
    result.findings.push_back(std::move(finding));
  }
  result.evidence.unverified = {fmt::format(
      "only {} case{} present: other shapes, types and attributes unverified, and memory safety too",
      dumps.size(), dumps.size() == 1 ? "" : "s")};
  return finish_op_result(std::move(result), tolerated);
}

}  // namespace exactile
