#pragma once

#include "properties/judge/diagnosis.hpp"
#include "properties/judge/sweep.hpp"

// What every way of judging a conversion puts in its result.

namespace exactile {

/// The detail that, with the seed, says which cases were tried. A baseline's counts compare only if it is
/// equal.
constexpr const char* kSample = "sample";

/// The tolerance that applies: a subject that draws its own random bits can only be judged statistically.
/// Throws an InputError if the one asked for makes no sense for the conversion.
Tolerance tolerance_for(const Conversion& conversion, Tolerance asked, bool takes_random_bits);

Result begin_result(const Conversion& conversion, const std::string& subject, const Tolerance& tolerance);

/// The diagnosis as a finding whose replay is one call on its witness.
Finding replayable(const Conversion& conversion, Diagnosis diagnosis, const SubjectOrigin& origin,
                   const Tolerance& tolerance);

/// Records which profiles, and which options without one, give every output that was seen.
void note_matching_profiles(Result& result, const Conversion& conversion, const Observations& observations);

/// Sets the status and the summary.
void finish_result(Result& result, std::uint64_t tolerated);

}  // namespace exactile
