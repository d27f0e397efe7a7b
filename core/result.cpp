#include "core/result.hpp"

#include <algorithm>

#include "core/findings.hpp"

namespace exactile {

void Result::conclude() {
  if (!findings.empty()) {
    status = has_cause(findings, "crash") ? Status::crash : Status::fail;
    if (has_cause(findings, "timeout")) status = Status::timeout;
  } else {
    status = evidence.cases > evidence.unspecified ? Status::pass : Status::unknown;
  }
}

bool is_failure(Status status) {
  return status == Status::fail || status == Status::crash || status == Status::timeout;
}

Verdict verdict_of(const std::vector<Result>& results) {
  const auto any = [&](auto test) { return std::ranges::any_of(results, test, &Result::status); };
  if (any(is_failure)) return Verdict::does_not_conform;
  const bool judged = any([](Status s) { return s != Status::not_run && s != Status::unsupported; });
  return judged && !any([](Status s) { return s == Status::unknown; }) ? Verdict::conforms
                                                                       : Verdict::could_not_check;
}

}  // namespace exactile
