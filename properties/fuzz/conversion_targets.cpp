#include <algorithm>
#include <set>

#include "core/profile.hpp"
#include "optimized/converter.hpp"
#include "properties/fuzz/targets.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/judge/placement.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/judge/verdict.hpp"

namespace exactile {
namespace {

/// Any bits; or with the exponent in the target's range, and perhaps the low bits at or beside a tie.
Code random_input(const Conversion& conversion, Random& random) {
  const Format& from = conversion.from();
  const Format& to = conversion.to();
  const std::int64_t kind = random.between(0, 7);
  Code code = random.next() & from.mask();
  if (from.bits <= 8 || kind == 0) return code;
  if (from.is_integer()) {
    code = (code >> random.between(0, from.bits - 1) ^ (from.is_signed ? 0 - random.next() % 2 : 0)) &
           from.mask();
  } else {
    const std::int64_t top = static_cast<std::int64_t>(from.magnitude_mask() >> from.mantissa_bits);
    const std::int64_t field =
        kind == 1 ? top * random.between(0, 1)
                  : random.between(finest_spacing(to) - 3, to.max_exponent() + 1) + from.bias - from.scale;
    code = (code & (from.sign_bit() | low_bits(from.mantissa_bits))) |
           static_cast<Code>(std::clamp<std::int64_t>(field, 0, top)) << from.mantissa_bits;
  }
  if (kind == 2) return code;
  const auto cleared =
      static_cast<int>(random.between(0, from.is_integer() ? from.bits - 1 : from.mantissa_bits));
  return ((code & ~low_bits(cleared)) + random.between(-1, 1)) & from.mask();
}

Call draw_call(Draw& draw, const Conversion& conversion, bool calls_are_cheap) {
  const std::int64_t length = draw.between(
      1, calls_are_cheap ? draw.one_of({70, 70, 300, 300, 1100, 5000}) : draw.one_of({300, 1 << 17}));
  Call call{{},
            {static_cast<int>(draw.between(0, kLanes - 1)), static_cast<int>(draw.between(0, kLanes - 1))}};
  Random random(draw.seed());
  while (std::ssize(call.elements) < length) {
    const Code input = random_input(conversion, random);
    call.elements.push_back(expect(
        conversion, input,
        conversion.needs_random_bits() ? random.next() & low_bits(conversion.policy().random_bits) : 0));
  }
  return call;
}

/// Runs calls on one subject, and names the cause of what goes wrong as `judge` would.
class CallJudge {
 public:
  CallJudge(Conversion conversion, Subject subject, const Tolerance& tolerance)
      : conversion_(std::move(conversion)),
        subject_(std::move(subject)),
        rig_(conversion_, subject_, tolerance) {}

  std::optional<Finding> judge(Call call, bool in_full) {
    std::optional<Finding> finding = judge_call(rig_, call);
    if (!finding) return finding;
    const auto wrong =
        std::ranges::find_if(call.elements, [&](const Observation& o) { return !is_right(conversion_, o); });
    const bool is_repeatable = subject_.takes_random_bits || !conversion_.needs_random_bits();
    if (finding->cause != "position" || (is_repeatable && is_right_elsewhere(*wrong)))
      return in_full ? shrink_call(rig_, call, *finding) : finding;
    const Diagnosis diagnosis = diagnoser().diagnosis_of(*wrong);
    return in_full ? replayable(conversion_, diagnosis, subject_.origin, rig_.tolerance())
                   : diagnosis.finding;
  }

 private:
  bool is_right_elsewhere(const Observation& wrong) {
    Call call{Observations(4 * kLanes + 3, wrong)};
    return !rig_.attempt(call) &&
           std::ranges::any_of(call.elements, [&](const Observation& o) { return is_right(conversion_, o); });
  }

  const Diagnoser& diagnoser() {
    if (diagnoser_) return *diagnoser_;
    Call call{expect_stimulus(conversion_, 0)};
    call.elements.resize(std::min(call.elements.size(), Rig::kMaxElements) / 256 * 256);
    if (rig_.attempt(call)) call.elements.clear();
    return diagnoser_.emplace(conversion_, call.elements);
  }

  Conversion conversion_;
  Subject subject_;
  Rig rig_;
  std::optional<Diagnoser> diagnoser_;
};

std::string class_goal(InputClass kind) { return "an input that is " + name_of(kind); }

CaseOutcome outcome_of(const Call& call, std::optional<Finding> finding) {
  return {std::ranges::any_of(call.elements, [](const Observation& o) { return o.expected.specified; }),
          std::move(finding)};
}

Conversion draw_conversion(Draw& draw) {
  const auto draw_format = [&] {
    const Format format = draw.one_of(all_formats());
    return format.is_quarter
               ? format.scaled(static_cast<int>(draw.between(kMinQuarterScale, kMaxQuarterScale)))
               : format;
  };
  ConversionRequest request{draw_format(), draw_format()};
  std::vector<Rounding> modes = all_of_enum<Rounding>();
  std::erase_if(modes, [&](Rounding mode) { return !rounding_applies(request.from, request.to, mode); });
  const Profile& profile = all_profiles()[draw.between(0, std::ssize(all_profiles()) - 1)];
  const bool wants_profile = draw.coin();
  if (wants_profile && profile.covers(request.from, request.to) && request.from != request.to) {
    request.profile = profile.name;
    modes = profile.modes(request.from, request.to);
  }
  request.rounding = draw.one_of(modes);
  request.saturate = draw.coin() && request.profile.empty();
  request.random_bits = static_cast<int>(draw.between(1, kMaxRandomBits));
  return Conversion(request);
}

}  // namespace

FuzzTarget conversion_kernel_target() {
  FuzzTarget target{
      .result =
          {.id = "fuzz/convert",
           .subject = "Exactile's kernel",
           .description =
               "Any pair, mode, profile, SIMD target, length and alignment, against the exact reference."},
      .weight = 6};
  target.draw = [](Draw& draw) -> FuzzCase {
    const Conversion conversion = draw_conversion(draw);
    const SimdTarget* simd = &simd_targets()[draw.between(0, std::ssize(simd_targets()) - 1)];
    const Subject subject = kernel_subject(conversion, *simd);
    const Call call = draw_call(draw, conversion, true);
    const auto run = [=](Features& features, bool in_full) {
      const std::string loop(Converter(conversion, *simd).path());
      const std::string mode = name_of(conversion.policy().rounding);
      features.add("SIMD target " + simd->name);
      features.add("rounding " + mode);
      features.add("profile " + conversion.request().profile);
      features.add(conversion.from().name, conversion.to().name, mode);
      features.add(loop, simd->name, conversion.from().bytes(), conversion.to().bytes(), mode);
      features.add(loop, simd->name, call.elements.size() % kLanes);
      features.add(loop, conversion.to().name,
                   name_of(classify(conversion, call.elements.back().input).kind));
      return outcome_of(call, CallJudge(conversion, subject, {}).judge(call, in_full));
    };
    return {run, [=] { return call_replay(conversion, subject.origin, call, "crash"); }};
  };
  for (const SimdTarget& simd : simd_targets()) target.goals.push_back("SIMD target " + simd.name);
  for (const Rounding mode : all_of_enum<Rounding>()) target.goals.push_back("rounding " + name_of(mode));
  for (const Profile& profile : all_profiles()) target.goals.push_back("profile " + profile.name);
  return target;
}

FuzzTarget conversion_target(const Conversion& conversion, const Subject& subject, const Tolerance& asked) {
  Tolerance tolerance = tolerance_for(conversion, asked, subject.takes_random_bits);
  // Frequencies need one long run of a known length, which `check` makes.
  const bool skips_frequencies = tolerance.kind == Tolerance::statistical;
  if (skips_frequencies) tolerance.kind = Tolerance::neighbour;
  FuzzTarget target{begin_result(conversion, subject.name, tolerance)};
  target.result.id.insert(0, "fuzz/");
  target.result.description = "Random inputs, lengths and alignments, against the exact reference.";
  if (skips_frequencies)
    target.result.evidence.unverified = {"how often it rounds up unverified: `exactile check` tests that"};
  // Each worker process starts its own.
  const auto judge = std::make_shared<std::optional<CallJudge>>();
  target.draw = [=](Draw& draw) -> FuzzCase {
    const Call call = draw_call(draw, conversion, subject.batch < Rig::kMaxElements / 2);
    const auto run = [=](Features& features, bool in_full) {
      const std::size_t length = call.elements.size();
      features.add("length", size_class(static_cast<std::int64_t>(length)));
      features.add("tail", length % kLanes, name_of(classify(conversion, call.elements.back().input).kind));
      features.add("alignment", call.placement.in, call.placement.out);
      for (const Observation& o : std::span(call.elements).first(std::min(length, kLanes)))
        features.add(class_goal(classify(conversion, o.input).kind));
      if (!*judge) judge->emplace(conversion, subject, tolerance);
      return outcome_of(call, judge->value().judge(call, in_full));
    };
    return {run, [=] { return call_replay(conversion, subject.origin, call, "crash", tolerance); }};
  };
  std::set<InputClass> classes;
  for (const Code input : make_stimulus(conversion, 0).inputs)
    classes.insert(classify(conversion, input).kind);
  std::ranges::transform(classes, std::back_inserter(target.goals), class_goal);
  return target;
}

}  // namespace exactile
