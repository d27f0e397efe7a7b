#include "properties/judge/verdict.hpp"

#include <fmt/ranges.h>

#include "core/findings.hpp"
#include "core/profile.hpp"
#include "properties/judge/replay_file.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

bool gives_all(const Conversion& candidate, const Observations& observations) {
  const auto gives = [&](const Observation& o) {
    return is_acceptable(candidate, reference::convert(candidate, o.input), o.actual) &&
           (o.last == o.input || is_acceptable(candidate, reference::convert(candidate, o.last), o.actual));
  };
  // Most candidates fail on the first few of a scattered sample.
  for (std::size_t k = 0; k < std::min<std::size_t>(observations.size(), 2000); ++k) {
    if (!gives(observations[scattered(k, observations.size())])) return false;
  }
  return std::ranges::all_of(observations, gives);
}

std::string source_of(const std::string& profile) {
  return profile.empty() ? "The formats' definitions, and exact rounding" : find_profile(profile).source;
}

}  // namespace

Tolerance tolerance_for(const Conversion& conversion, Tolerance asked, bool takes_random_bits) {
  require(asked.kind != Tolerance::quotient,
          "tolerance quotient is for ops that divide, not for conversions");
  require(asked.kind != Tolerance::statistical || conversion.request().rounding == Rounding::stochastic,
          "tolerance statistical needs --round stochastic");
  if (asked.kind == Tolerance::exact && conversion.needs_random_bits() && !takes_random_bits)
    asked.kind = Tolerance::statistical;
  return asked;
}

Result begin_result(const Conversion& conversion, const std::string& subject, const Tolerance& tolerance) {
  return {.id = conversion.id(),
          .subject = subject,
          .evidence = {.assumptions = conversion.assumptions(), .tolerance = tolerance.in_words()},
          .source = source_of(conversion.request().profile)};
}

Finding replayable(const Conversion& conversion, Diagnosis diagnosis, const SubjectOrigin& origin,
                   const Tolerance& tolerance) {
  // A subject that draws its own random bits may need many tries to go wrong again.
  const std::size_t tries = tolerance.kind == Tolerance::statistical && !origin.empty() ? 1024 : 1;
  diagnosis.finding.replay = call_replay(conversion, origin, {Observations(tries, diagnosis.witness)},
                                         diagnosis.finding.cause, tolerance);
  return std::move(diagnosis.finding);
}

void note_matching_profiles(Result& result, const Conversion& conversion, const Observations& observations) {
  if (observations.empty() || conversion.needs_random_bits()) return;
  const Format& from = conversion.from();
  const Format& to = conversion.to();
  std::vector<std::string> matches;
  const auto try_modes = [&](const std::string& profile, const std::vector<Rounding>& modes) {
    for (const Rounding mode : modes) {
      for (const bool saturate : {false, true}) {
        if (mode == Rounding::stochastic) continue;
        try {
          if (!gives_all(Conversion({from, to, mode, saturate, profile}), observations)) continue;
        } catch (const InputError&) {
          continue;  // the profile has no such variant
        }
        return matches.push_back(fmt::format("{}{}{}", profile.empty() ? "no profile" : profile,
                                             mode == modes.front() ? "" : " --round " + name_of(mode),
                                             saturate ? " --saturate" : ""));
      }
    }
  };
  for (const Profile& profile : all_profiles()) {
    if (profile.covers(from, to)) try_modes(profile.name, profile.modes(from, to));
  }
  std::vector<Rounding> modes = all_of_enum<Rounding>();
  std::ranges::stable_partition(modes, [&](Rounding mode) { return mode == default_rounding(to); });
  if (!result.findings.empty()) try_modes("", modes);
  result.details["matches profiles"] = matches.empty() ? "none" : fmt::format("{}", fmt::join(matches, ", "));
}

void finish_result(Result& result, std::uint64_t tolerated) {
  if (!result.evidence.tolerance.empty()) result.details[kTolerated] = std::to_string(tolerated);
  std::ranges::stable_sort(result.findings, comes_before);
  result.conclude();
  summarise(result);
}

}  // namespace exactile
