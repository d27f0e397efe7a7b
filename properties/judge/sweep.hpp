#pragma once

#include <functional>

#include "core/run_table.hpp"
#include "properties/judge/observation.hpp"
#include "properties/judge/subject.hpp"

namespace exactile {

/// Told now and then what fraction of a long job is done.
using Progress = std::function<void(double)>;

struct Sweep {
  Observations mismatches;     // in order of input
  std::uint64_t unlisted = 0;  // further wrong inputs, past the limit on that list
  std::uint64_t unspecified = 0;
};

/// A fault that stopped a sweep, and the inputs of the call that met it.
struct SweepFault : SubjectFault {
  SweepFault(const SubjectFault& fault, Code from, std::size_t elements)
      : SubjectFault(fault), first(from), count(elements) {}
  Code first;
  std::size_t count;
};

/// Runs the subject on every input of a 32-bit source, on all processors. Stochastic rounding gets one draw
/// for each input.
Sweep sweep(const Conversion& conversion, const Subject& subject, std::uint64_t seed,
            const Progress& progress = {});

/// The same comparison between two tables, without visiting each input.
Sweep compare_tables(const Conversion& conversion, const RunTable& expected, const RunTable& actual);

}  // namespace exactile
