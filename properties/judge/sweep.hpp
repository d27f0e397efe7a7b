#pragma once

#include <functional>

#include "core/run_table.hpp"
#include "core/waivers.hpp"
#include "properties/judge/subject.hpp"
#include "properties/judge/tolerance.hpp"

namespace exactile {

/// Told now and then what fraction of a long job is done.
using Progress = std::function<void(double)>;

struct Sweep {
  Observations mismatches;     // in order of input
  std::uint64_t unlisted = 0;  // further wrong inputs, past the limit on that list
  std::uint64_t unspecified = 0;
  std::uint64_t tolerated = 0;
};

struct JudgeOptions {
  std::uint64_t seed = 1;
  bool exhaustive = false;  // also sweep all 2^32 inputs of a 32-bit source
  Progress progress;
  Tolerance tolerance;
  Waivers waivers;
  Shard shard;  // of the sweep
  /// Also put every input in every lane, and name the profiles that the subject matches.
  bool in_depth = true;
};

/// Throws an InputError unless every input of such a source can be visited.
void require_sweepable(const Format& from);

/// The inputs that a shard sweeps.
CodeRange swept_inputs(Shard shard);

/// A fault that stopped a sweep, and the inputs of the call that met it.
struct SweepFault : SubjectFault {
  SweepFault(const SubjectFault& fault, Code from, std::size_t elements)
      : SubjectFault(fault), first(from), count(elements) {}
  Code first;
  std::size_t count;
};

/// Runs the subject on every input of a 32-bit source, on all processors. Stochastic rounding gets one draw
/// for each input.
Sweep sweep(const Conversion& conversion, const Subject& subject, const JudgeOptions& options);

/// The same comparison between two tables, without visiting each input.
Sweep compare_tables(const Conversion& conversion, const RunTable& expected, const RunTable& actual,
                     const Tolerance& tolerance = {});

/// A sweep lists only what was wrong. A diagnosis needs what was right as well: the stimulus, and the input
/// after each wrong run. Runs are cut at the stimulus too, so that each piece has one class.
Observations with_context(const Conversion& conversion, const Observations& wrong,
                          const Observations& stimulus, Code last_swept = ~Code{0});

}  // namespace exactile
