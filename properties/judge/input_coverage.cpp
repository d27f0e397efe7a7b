#include "properties/judge/input_coverage.hpp"

#include "properties/judge/stimulus.hpp"

namespace exactile {
namespace {

using enum InputClass;

struct Kind {
  const char* if_missing;
  bool (*includes)(const InputFacts&);
  bool only_to_nearest = false;
  int part_of = -1;  // a wider kind, whose absence says it all
};

constexpr std::uint32_t kHalfway = 1U << 31;

constexpr auto kKinds = std::to_array<Kind>({
    {"no inexact inputs present: rounding unverified",
     [](const InputFacts& f) { return f.kind > zero && f.fraction != 0; }},
    {"no ties present: tie rule unverified",
     [](const InputFacts& f) {
       return f.fraction == kHalfway && f.kind != just_above_tie && f.kind != above_tie;
     },
     true},
    {"no tie with an even value below it present: ties to even and ties away not told apart",
     [](const InputFacts& f) { return f.kind == tie_to_even_below; }, true, 1},
    {"no tie with an even value above it present: ties to even and ties toward zero not told apart",
     [](const InputFacts& f) { return f.kind == tie_to_even_above; }, true, 1},
    {"no inputs one bit above a tie present: sticky bits and double rounding unverified",
     [](const InputFacts& f) { return f.kind == just_above_tie; }, true},
    {"no rounding into the next binade present: carry unverified",
     [](const InputFacts& f) { return f.kind == carry; }},
    {"no subnormal inputs present: their decoding unverified",
     [](const InputFacts& f) { return f.kind == subnormal_input; }},
    {"no subnormal results present: flushing unverified",
     [](const InputFacts& f) { return f.kind == subnormal_result; }},
    {"no inputs below the smallest value present: underflow unverified",
     [](const InputFacts& f) { return f.kind == below_smallest; }},
    {"no negative inputs present: signs unverified", [](const InputFacts& f) { return f.negative; }},
    {"no -0 present: signed zero unverified",
     [](const InputFacts& f) { return f.kind == zero && f.negative; }},
    {"no inputs past the largest value present: overflow unverified",
     [](const InputFacts& f) { return f.kind == past_largest; }},
    {"no infinities present: their handling unverified",
     [](const InputFacts& f) { return f.kind == infinite; }},
    {"no NaNs present: NaN handling unverified",
     [](const InputFacts& f) { return f.kind == InputClass::nan; }},
});

}  // namespace

void InputCoverage::add(Code input) {
  const InputFacts facts = classify(conversion_, input);
  for (std::size_t k = 0; k < kKinds.size(); ++k) {
    if (!seen_[k] && kKinds[k].includes(facts)) seen_[k] = true;
  }
}

std::vector<std::string> InputCoverage::unverified() const {
  InputCoverage possible(conversion_);
  for (const Code input : make_stimulus(conversion_, 0).inputs) possible.add(input);
  const bool nearest = is_nearest(conversion_.policy().rounding);
  std::vector<std::string> gaps;
  for (std::size_t k = 0; k < kKinds.size(); ++k) {
    const Kind& kind = kKinds[k];
    const bool matters =
        possible.seen_[k] && (nearest || !kind.only_to_nearest) && (kind.part_of < 0 || seen_[kind.part_of]);
    if (matters && !seen_[k]) gaps.emplace_back(kind.if_missing);
  }
  return gaps;
}

}  // namespace exactile
