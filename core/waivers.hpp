#pragma once

#include <chrono>

#include "core/files.hpp"
#include "core/result.hpp"

namespace exactile {

constexpr int kWaiversSchema = 1;

/// Input codes from `first` to `last`.
struct CodeRange {
  Code first = 0;
  Code last = ~Code{0};

  bool contains(Code code) const { return code >= first && code <= last; }
};

/// A known failure that someone has accepted, for a reason and until a date.
struct Waiver {
  WaiverRecord record;
  std::string check;  // a pattern over result ids
  std::string cause;
  std::vector<CodeRange> inputs;  // if any: only these
  std::optional<Code> output;     // if set: only where the subject gives this

  bool is_for(const std::string& id, const std::string& finding_cause) const;
  bool covers(Code input, Code actual) const;
};

using Waivers = std::vector<Waiver>;

/// A waiver that expired before `today` is kept for the record, and covers nothing.
Waivers parse_waivers(std::string_view toml, std::chrono::sys_days today);
Waivers read_waivers(const Path& path);

/// Marks the findings that the waivers cover, and records each waiver in the run. A result becomes `waived`
/// only if all of its findings are. A conversion's findings come already marked, input by input.
void apply_waivers(const Waivers& waivers, Run& run);

}  // namespace exactile
