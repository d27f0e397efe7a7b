#include "properties/judge/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/judge/fit.hpp"
#include "properties/judge/input_class.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

constexpr std::size_t kMaxRanges = 64;

/// For a mismatch that no hypothesis predicts, the input's class may still name the cause.
Cause cause_by_class(const Conversion& conversion, const Observation& o, const std::string& rivals) {
  const Format& to = conversion.to();
  const auto [kind, negative, binade, fraction] = classify(conversion, o.input);
  if (o.actual > to.mask()) return {"stray-bits", fmt::format("sets bits above the {} of a code", to.bits)};
  if (kind == InputClass::nan) return {"nan-handling", "mishandles NaN"};
  if (kind == InputClass::infinite || kind == InputClass::past_largest)
    return {"overflow", "mishandles inputs past the largest value"};
  if (to.has_zero && !to.is_integer() && (o.expected.code & ~to.sign_bit()) == 0 &&
      !to.is_nan(o.expected.code)) {
    if ((o.actual & ~to.sign_bit()) == 0) {
      return {"signed-zero", to.has_negative_zero() ? "gives zero the wrong sign"
                                                    : "gives the code of -0, which is NaN here"};
    }
    if (kind == InputClass::zero) return {"signed-zero", "does not give zero for zero"};
  }
  if (kind == InputClass::below_smallest && binade < to.spacing(binade) - 2 &&
      (o.expected.code & to.magnitude_mask()) == 0) {
    return {"tiny-inputs",
            "gives non-zero results for inputs far below the smallest value, as a shift past the word's "
            "width does"};
  }
  if (!rivals.empty())
    return {"unexplained", "is wrong in a way that these inputs cannot pin down among " + rivals};
  return {"unexplained", "is wrong in a way that fits no known fault"};
}

Code magnitude_of(const Format& format, Code code) {
  if ((code & format.sign_bit()) == 0) return code;
  return format.is_integer() ? (0 - code) & format.mask() : code & format.magnitude_mask();
}

struct Group {
  Cause cause;
  Observation witness;
  std::uint64_t count = 0;
  std::vector<std::pair<Code, Code>> ranges;
  std::size_t last_member = 0;
};

Diagnosis summarise(const Conversion& conversion, const Group& group) {
  const Format& from = conversion.from();
  const Format& to = conversion.to();
  const Observation& witness = group.witness;
  Finding finding{group.cause.name,
                  fmt::format("{}: {} ({}) gives {}, not {}", group.cause.behaviour, from.hex(witness.input),
                              reference::decimal(from, witness.input), to.hex(witness.actual),
                              to.hex(witness.expected.code)),
                  group.count};
  for (std::size_t i = 0; i < std::min(group.ranges.size(), kMaxRanges); ++i) {
    finding.ranges.push_back({from.hex(group.ranges[i].first), from.hex(group.ranges[i].second)});
  }
  if (group.ranges.size() > kMaxRanges) {
    finding.message += fmt::format("; the first {} of {} ranges are listed, and the last ends at {}",
                                   kMaxRanges, group.ranges.size(), from.hex(group.ranges.back().second));
  }
  finding.witness = describe(conversion, witness);
  return {finding, witness};
}

}  // namespace

std::vector<WitnessField> describe(const Conversion& conversion, const Observation& observation) {
  const InputClass kind = classify(conversion, observation.input).kind;
  std::vector<WitnessField> fields = {
      {"input", fmt::format("{} ({})", show_code(conversion.from(), observation.input), name_of(kind))},
      {"expected", show_code(conversion.to(), observation.expected.code)},
      {"actual", show_code(conversion.to(), observation.actual)}};
  if (conversion.needs_random_bits())
    fields.push_back({"random bits", fmt::format("0x{:x}", observation.random)});
  const auto [inner, outer] = neighbours(conversion, observation.input);
  if (kind > InputClass::zero && inner != outer) {
    fields.push_back(
        {"neighbours", show_code(conversion.to(), inner) + " and " + show_code(conversion.to(), outer)});
  }
  return fields;
}

std::vector<Diagnosis> diagnose(const Conversion& conversion, const Observations& observations) {
  const auto is_right = [&](const Observation& o) { return is_acceptable(conversion, o.expected, o.actual); };
  if (std::ranges::all_of(observations, is_right)) return {};

  const Explanation explanation = fit_hypotheses(conversion, observations);
  const Format& from = conversion.from();
  std::vector<Group> groups;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    const Observation& o = observations[i];
    if (is_right(o)) continue;
    const int fitted = explanation.cause_of[i];
    const Cause cause =
        fitted >= 0 ? explanation.causes[fitted] : cause_by_class(conversion, o, explanation.rivals);
    auto group = std::ranges::find_if(groups, [&](const Group& g) { return g.cause.name == cause.name; });
    if (group == groups.end()) group = groups.insert(groups.end(), {cause, o});
    if (magnitude_of(from, o.input) < magnitude_of(from, group->witness.input))
      *group = {cause, o, group->count, std::move(group->ranges), group->last_member};
    const bool continues = group->count > 0 && group->last_member + 1 == i &&
                           ((o.input ^ group->ranges.back().second) & from.sign_bit()) == 0;
    if (!continues) group->ranges.emplace_back(o.input, o.last);
    group->ranges.back().second = o.last;
    group->count += o.count();
    group->last_member = i;
  }
  std::ranges::stable_sort(groups, std::greater{}, &Group::count);
  std::vector<Diagnosis> diagnoses;
  for (const Group& group : groups) diagnoses.push_back(summarise(conversion, group));
  return diagnoses;
}

}  // namespace exactile
