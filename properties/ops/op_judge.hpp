#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/waivers.hpp"
#include "properties/ops/op_diagnosis.hpp"
#include "properties/ops/op_subject.hpp"
#include "properties/ops/pins.hpp"

namespace exactile {

struct OpJudgeOptions {
  std::uint64_t seed = 1;
  bool full = false;  // ten times the cases, and the op's real-size examples
  Tolerance tolerance;
  std::map<std::string, std::string> pins;
  Waivers waivers;  // with one for this op, wrong values do not stop the check early
};

/// Holds a subject to the reference on generated cases. Each finding has a shrunk case to replay.
Result judge_op(const Op& op, const OpSubject& subject, const OpJudgeOptions& options = {});

/// Runs one case. Empty if the subject is right, and nothing if it declines or the reference refuses.
std::optional<std::vector<Finding>> judge_op_case(const Op& op, const OpSubject& subject, const OpCase& c,
                                                  const Tolerance& tolerance);

/// The result before any case. Throws an InputError if the tolerance means nothing for the op.
Result begin_op_result(const Op& op, const std::string& subject, const Tolerance& tolerance);
/// Adds to what is unverified the cases that these pins leave out.
void note_pins(Result& result, const std::map<std::string, std::string>& pins);
/// Sets the status.
Result finish_op_result(Result result, std::uint64_t tolerated);

/// For a subject with no origin, the text holds the trial's outputs too.
std::string op_call_replay(const OpTrial& trial, const SubjectOrigin& origin, const Tolerance& tolerance);
Result replay_op_call(const nlohmann::json& file);

}  // namespace exactile
