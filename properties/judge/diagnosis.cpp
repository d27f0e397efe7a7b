#include "properties/judge/diagnosis.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/findings.hpp"
#include "properties/judge/input_class.hpp"
#include "reference/convert.hpp"

namespace exactile {

Diagnoser::Diagnoser(const Conversion& conversion, const Observations& observations, const Waivers& waivers,
                     CodeRange counted)
    : conversion_(conversion), waivers_(waivers), explanation_(fit_hypotheses(conversion, observations)) {
  std::erase_if(waivers_, [id = conversion.id()](const Waiver& w) { return !w.is_for(id, w.cause); });
  unexplained_ = {"unexplained",
                  explanation_.rivals.empty()
                      ? "is wrong in a way that fits no known fault"
                      : "is wrong in a way that these inputs cannot pin down among " + explanation_.rivals};
  std::size_t member = 0;
  for (const Observation& o : observations) {
    ++member;
    if (is_right(conversion, o) || !counted.contains(o.input)) continue;
    for (Observation piece = o;; piece.input = piece.last + 1, ++member) {
      piece.last = o.last;
      piece.last = end_of_same_waivers(piece);
      Group& group = count(piece);
      const bool continues = !group.ranges.empty() && group.last_member + 1 == member &&
                             ((piece.input ^ group.ranges.back().last) & conversion.from().sign_bit()) == 0;
      if (!continues) group.ranges.push_back({piece.input});
      group.ranges.back().last = piece.last;
      group.last_member = member;
      if (piece.last == o.last) break;
    }
  }
}

Code Diagnoser::end_of_same_waivers(const Observation& wrong) const {
  Code end = wrong.last;
  for (const Waiver& waiver : waivers_) {
    for (const auto [first, last] : waiver.inputs) {
      if (first > wrong.input) end = std::min(end, first - 1);
      if (last >= wrong.input) end = std::min(end, last);
    }
  }
  return end;
}

/// For a mismatch that no hypothesis predicts, the input's class may still name the cause.
const Cause& Diagnoser::cause_by_class(const Observation& wrong) const {
  static const Cause kStrayBits{"stray-bits", "sets bits above those of a code"};
  static const Cause kNan{"nan-handling", "mishandles NaN"};
  static const Cause kOverflow{"overflow", "mishandles inputs past the largest value"};
  static const Cause kZeroSign{"signed-zero", "gives zero the wrong sign"};
  static const Cause kZeroIsNan{"signed-zero", "gives the code of -0, which is NaN here"};
  static const Cause kNotZero{"signed-zero", "does not give zero for zero"};
  static const Cause kTiny{"tiny-inputs",
                           "gives non-zero results for inputs far below the smallest value, as a shift past "
                           "the word's width does"};
  const Format& to = conversion_.to();
  const Code expected = wrong.expected.code;
  const auto [kind, negative, binade, fraction] = classify(conversion_, wrong.input);
  if (wrong.actual > to.mask()) return kStrayBits;
  if (kind == InputClass::nan) return kNan;
  if (kind == InputClass::infinite || kind == InputClass::past_largest) return kOverflow;
  if (to.has_zero && !to.is_integer() && (expected & ~to.sign_bit()) == 0 && !to.is_nan(expected)) {
    if ((wrong.actual & ~to.sign_bit()) == 0) return to.has_negative_zero() ? kZeroSign : kZeroIsNan;
    if (kind == InputClass::zero) return kNotZero;
  }
  const bool is_tiny = kind == InputClass::below_smallest && binade < to.spacing(binade) - 2;
  return is_tiny && (expected & to.magnitude_mask()) == 0 ? kTiny : unexplained_;
}

const Cause& Diagnoser::cause_of(const Observation& wrong) const {
  const Cause* fitted = explanation_.cause_of(wrong);
  return fitted != nullptr ? *fitted : cause_by_class(wrong);
}

Diagnoser::Group& Diagnoser::count(const Observation& wrong) {
  const Cause& cause = cause_of(wrong);
  const auto covering = std::ranges::find_if(waivers_, [&](const Waiver& w) {
    return same_name(w.cause, cause.name) && w.covers(wrong.input, wrong.actual);
  });
  const Waiver* waiver = covering == waivers_.end() ? nullptr : &*covering;
  auto group = std::ranges::find_if(
      groups_, [&](const Group& g) { return g.waiver == waiver && g.cause->name == cause.name; });
  if (group == groups_.end()) group = groups_.insert(groups_.end(), {&cause, waiver, wrong});
  if (magnitude_of(conversion_.from(), wrong.input) <
      magnitude_of(conversion_.from(), group->witness.input)) {
    group->cause = &cause;
    group->witness = wrong;
  }
  group->count += wrong.count();
  const InputFacts facts = classify(conversion_, wrong.input);
  if (facts.kind > InputClass::zero || facts.kind == InputClass::past_largest)
    group->binades[{facts.negative, facts.binade}] += wrong.count();
  return *group;
}

void Diagnoser::forget_counts() {
  for (Group& group : groups_) {
    group.count = 0;
    group.binades.clear();
  }
}

void Diagnoser::recount(const Observation& wrong, std::int64_t position) {
  Group& group = count(wrong);
  group.lanes.resize(kLanes);
  ++group.lanes[position % kLanes];
  if (group.first_position < 0) group.first_position = position;
}

Diagnosis Diagnoser::summarise(const Group& group) const {
  const Format& from = conversion_.from();
  const Format& to = conversion_.to();
  const Observation& witness = group.witness;
  Finding finding{.cause = group.cause->name,
                  .message = fmt::format("{}: {} ({}) gives {}, not {}", group.cause->behaviour,
                                         from.hex(witness.input), reference::decimal(from, witness.input),
                                         to.hex(witness.actual), to.hex(witness.expected.code)),
                  .count = group.count,
                  .lanes = group.lanes,
                  .waiver = group.waiver != nullptr ? group.waiver->record.id : ""};
  for (const auto [first, last] :
       std::span(group.ranges).first(std::min(group.ranges.size(), kMaxRanges + 1)))
    finding.ranges.push_back({from.hex(first), from.hex(last)});
  limit_ranges(finding);
  for (const auto& [binade, count] : group.binades)
    finding.binades.push_back({binade.first, binade.second, count});
  show_witness(finding, conversion_, witness);
  return {finding, group.cause->behaviour, witness, group.first_position};
}

Diagnosis Diagnoser::diagnosis_of(const Observation& wrong) const {
  return summarise({&cause_of(wrong), nullptr, wrong, 1});
}

std::vector<Diagnosis> Diagnoser::diagnoses() const {
  std::vector<Diagnosis> list;
  for (const Group& group : groups_) {
    if (group.count > 0) list.push_back(summarise(group));
  }
  std::ranges::stable_sort(list, comes_before, &Diagnosis::finding);
  return list;
}

void show_witness(Finding& finding, const Conversion& conversion, const Observation& o) {
  const Format& to = conversion.to();
  const InputClass kind = classify(conversion, o.input).kind;
  finding.witness = {{"input", fmt::format("{} ({})", show_code(conversion.from(), o.input), name_of(kind))},
                     {"expected", show_code(to, o.expected.code)},
                     {"actual", show_code(to, o.actual)}};
  if (conversion.needs_random_bits())
    finding.witness.push_back({"random bits", fmt::format("0x{:x}", o.random)});
  const auto [inner, outer] = neighbours(conversion, o.input);
  if (kind > InputClass::zero && inner != outer)
    finding.witness.push_back({"neighbours", show_code(to, inner) + " and " + show_code(to, outer)});
  finding.codes = {conversion.from().label(),
                   to.label(),
                   o.input,
                   o.expected.code,
                   o.actual,
                   inner,
                   outer,
                   {{"input", reference::decimal(conversion.from(), o.input)}}};
  for (const auto& [name, code] :
       {std::pair("expected", o.expected.code), {"actual", o.actual}, {"inner", inner}, {"outer", outer}}) {
    if (code <= to.mask()) finding.codes->values[name] = reference::decimal(to, code);
  }
}

std::string behaviours_of(const std::vector<Diagnosis>& diagnoses) {
  std::vector<std::string> behaviours;
  for (const Diagnosis& diagnosis : diagnoses) {
    if (std::ranges::count(behaviours, diagnosis.behaviour) == 0) behaviours.push_back(diagnosis.behaviour);
  }
  return fmt::format("{}", fmt::join(behaviours, "; "));
}

}  // namespace exactile
