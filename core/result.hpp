#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/names.hpp"

namespace exactile {

enum class Status { pass, fail, expected_finding, waived, crash, timeout, unknown, unsupported, not_run };
constexpr auto names_of(Status) {
  return spellings("pass", "fail", "expected-finding", "waived", "crash", "timeout", "unknown", "unsupported",
                   "not-run");
}

enum class EvidenceKind { sampled, exhaustive, proved };
constexpr auto names_of(EvidenceKind) { return spellings("sampled", "exhaustive", "proved"); }

struct Evidence {
  EvidenceKind kind = EvidenceKind::sampled;
  std::uint64_t cases = 0;        // inputs visited; for a proof, obligations
  std::uint64_t unspecified = 0;  // those among them that were not judged
  std::optional<std::uint64_t> seed;
  std::vector<std::string> assumptions;
};

/// Consecutive input codes, in hex, both ends included.
struct InputRange {
  std::string first;
  std::string last;
  bool operator==(const InputRange&) const = default;
};

/// A named value of the case that shows a fault: input, expected, actual, or a proof's variable.
struct WitnessField {
  std::string name;
  std::string value;
};

struct Finding {
  std::string cause;
  std::string message;
  std::uint64_t count = 1;
  std::vector<InputRange> ranges;
  std::vector<WitnessField> witness;
  std::string replay;  // the text of the replay file
};

struct Result {
  std::string id;
  Status status = Status::not_run;
  std::string subject;
  std::string description;
  Evidence evidence;
  std::vector<Finding> findings;
  std::map<std::string, std::string> details;
  double seconds = 0;

  /// Sets the status from the findings. No judged case is never a pass.
  void conclude();
};

/// One invocation's results, with what is needed to repeat it.
struct Run {
  std::string label;
  std::map<std::string, std::string> meta;
  std::map<std::string, std::string> environment;
  std::vector<Result> results;
};

enum class Verdict { conforms = 0, does_not_conform = 1, could_not_check = 2 };
constexpr auto names_of(Verdict) { return spellings("conforms", "does not conform", "could not check"); }

bool is_failure(Status status);
/// The value is the exit status. A run that judged nothing could not check.
Verdict verdict_of(const std::vector<Result>& results);

}  // namespace exactile
