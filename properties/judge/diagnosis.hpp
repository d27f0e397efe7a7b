#pragma once

#include "core/result.hpp"
#include "properties/judge/observation.hpp"

namespace exactile {

/// The mismatches that have one cause.
struct Diagnosis {
  Finding finding;      // all but its replay
  Observation witness;  // the input of least magnitude
};

/// Fits hypotheses to everything observed, right or wrong, and groups the wrong by cause.
/// Observations are in ascending order of input.
std::vector<Diagnosis> diagnose(const Conversion& conversion, const Observations& observations);

/// The input, its two neighbours, and the expected and actual results.
std::vector<WitnessField> describe(const Conversion& conversion, const Observation& observation);

}  // namespace exactile
