#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/names.hpp"

namespace exactile {

enum class Fault {
  out_of_bounds_read,
  out_of_bounds_write,
  overrun,  // a loop wrote past the span that it asked for
  misaligned,
  capacity,
  uninitialised_read,
  padding_read,
  written_twice,
  never_written,
  outside_footprint,
  race,
  unbalanced_flag,
  deadlock,
  field_overflow,
};
constexpr auto names_of(Fault) {
  return spellings("out-of-bounds-read", "out-of-bounds-write", "overrun", "misaligned", "capacity",
                   "uninitialised-read", "padding-read", "written-twice", "never-written",
                   "outside-footprint", "race", "unbalanced-flag", "deadlock", "field-overflow");
}

/// Bytes `begin` up to but not including `end`.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  bool operator==(const ByteRange&) const = default;
};

struct Diagnostic {
  Fault fault;
  std::int64_t core;  // -1 if no core is involved
  std::string buffer;
  ByteRange range;
  std::string message;  // complete: it names the core, the buffer, the bytes and the kernel's source lines
};

/// A span of one worker's or pipe's time, in estimated cycles.
struct TraceEvent {
  std::int64_t core;
  int agent;
  const char* name;
  double start;
  double cycles;
};

/// How one core's run begins: every event that starts before `cycles`, and perhaps some later ones.
struct Opening {
  static constexpr int kKeptOfEachAgent = 40;

  std::vector<TraceEvent> events;
  double cycles = 0;
};

/// What a checked run found and measured.
struct SimulationReport {
  static constexpr std::uint64_t kKeptOfEachFault = 16;

  std::vector<Diagnostic> diagnostics;
  std::map<Fault, std::uint64_t> fault_counts;
  std::vector<std::string>
      plan_flaws;                    // known faults of a published plan, which its kernel went on to commit
  std::set<std::string_view> paths;  // the kernel's named paths that ran
  double makespan = 0;
  std::int64_t peak_memory = 0;
  std::vector<std::string> agents;
  std::vector<std::vector<double>> busy_cycles;  // by core, then by agent
  std::vector<TraceEvent> trace;                 // empty unless asked for
  Opening slowest_core;
  std::vector<std::pair<std::string, std::int64_t>> fullest_core;  // its buffers, and the bytes they occupy
};

/// The trace in the Trace Event JSON format, which Perfetto opens. One cycle shows as one microsecond.
std::string trace_json(const SimulationReport& report);

}  // namespace exactile
