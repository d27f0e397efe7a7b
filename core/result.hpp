#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/format.hpp"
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
  std::string tolerance;                // what was allowed, in words; empty if the comparison was bit for bit
  std::vector<std::string> unverified;  // what these cases could not show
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

/// The codes of a conversion's witness, for reports to draw.
struct WitnessCodes {
  std::string from;  // as `find_format` takes it
  std::string to;
  Code input;
  Code expected;
  Code actual;
  Code inner;  // the input's neighbour toward zero, in the target
  Code outer;
  std::map<std::string, std::string> values;  // those five by name, as `reference::decimal` spells them
};

/// The wrong inputs of one sign whose magnitude is from 2^binade up to twice that.
struct BinadeCount {
  bool negative;
  int binade;
  std::uint64_t count;
};

struct Finding {
  std::string cause;
  std::string message;
  std::uint64_t count = 1;
  std::vector<InputRange> ranges;
  std::vector<WitnessField> witness;
  std::string replay;  // the text of the replay file
  std::optional<WitnessCodes> codes;
  std::vector<BinadeCount> binades;  // NaNs, infinities and zeros are in none
  std::vector<std::uint64_t> lanes;  // mismatches by position modulo 64, where positions are known
  std::string waiver;                // the id of the waiver that covers it
  std::string replay_file;           // where results.json says that text is, if it was read from there
  bool has_more_ranges = false;      // than are listed
};

struct CoveragePoint {
  double seconds;
  std::uint64_t cases;
  std::uint64_t features;
};

/// What a fuzz campaign did on one target.
struct CampaignRecord {
  std::uint64_t corpus = 0;  // cases kept because each reached something new
  std::vector<CoveragePoint> coverage;
  std::vector<std::string> never_reached;
};

/// A fault planted to measure the suite. Its result passes if it is caught in its tier and its twin is not.
struct SeededFaultRecord {
  std::string kind;       // such as R1
  std::string tier;       // declared in advance: default, exhaustive, proof or campaign
  std::string caught_by;  // empty for a survivor
  std::uint64_t cases = 0;
  bool typical_test_catches = false;
};

/// The next `cores` cores, none of whose workers or pipes is busy for longer than this.
struct CoreGroup {
  std::uint64_t cores;
  std::vector<double> busy_cycles;  // by agent
};

struct BufferUse {
  std::string name;
  std::uint64_t bytes;
};

/// A stretch of one worker's or pipe's time.
struct Activity {
  std::uint64_t agent;
  std::string name;
  double start;
  double cycles;
};

/// One simulated launch, cut down to what reports draw. Cycles are estimates.
struct SimulationRecord {
  std::string planner;
  std::string machine;
  std::uint64_t machine_cores = 0;
  std::uint64_t memory = 0;  // bytes in a core
  double cycles = 0;
  std::vector<std::string> agents;  // a core's workers or pipes
  std::vector<CoreGroup> work;
  std::vector<BufferUse> buffers;  // of the fullest core
  std::vector<Activity> timeline;  // of the slowest core, up to `timeline_cycles`
  double timeline_cycles = 0;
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
  std::optional<CampaignRecord> campaign;
  std::optional<SeededFaultRecord> seeded_fault;
  std::vector<SimulationRecord> simulations;  // of one case, under each planner that was run
  std::string source;                         // where the requirement comes from

  /// Sets the status from the findings. No judged case is never a pass.
  void conclude();
};

enum class WaiverState { used, stale, expired };  // a stale one covered nothing
constexpr auto names_of(WaiverState) { return spellings("used", "stale", "expired"); }

struct WaiverRecord {
  std::string id;
  std::string reason;
  std::string expires;  // YYYY-MM-DD
  std::string scope;    // its predicate, in words
  WaiverState state = WaiverState::stale;
  std::optional<std::uint64_t> max_count;  // kept, since only the merged shards can be held to it
};

/// One of `count` parts of a job, from 0.
struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;

  bool operator==(const Shard&) const = default;
};

/// One invocation's results, with what is needed to repeat it.
struct Run {
  std::string label;
  std::map<std::string, std::string> meta;
  std::map<std::string, std::string> environment;
  std::vector<Result> results;
  std::map<std::string, std::string> input_hashes;  // by file name, as "xxh3-128:HEX"
  std::vector<WaiverRecord> waivers;
  Shard shard;
  std::string job;  // the same in all shards of one job, and in no others
};

enum class Verdict { conforms = 0, does_not_conform = 1, could_not_check = 2 };
constexpr auto names_of(Verdict) { return spellings("conforms", "does not conform", "could not check"); }

bool is_failure(Status status);
/// The value is the exit status. A run that judged nothing could not check.
Verdict verdict_of(const std::vector<Result>& results);

}  // namespace exactile
