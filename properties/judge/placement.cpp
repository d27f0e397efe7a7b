#include "properties/judge/placement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/findings.hpp"
#include "core/random.hpp"
#include "properties/judge/diagnosis.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/judge/program.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/stimulus.hpp"

namespace exactile {
namespace {

constexpr std::size_t kLongestTail = 2 * kLanes + 2;
constexpr std::size_t kLongCall =
    (1 << 16) + kLanes * kLanes + 5;  // room for every hard value in every lane past 2^16

Observations::const_iterator first_wrong(const Rig& rig, const Call& call) {
  return std::ranges::find_if(call.elements,
                              [&](const Observation& o) { return !is_right(rig.conversion(), o); });
}

/// `length` elements that go round and round `values`, each one `repeats` times in a row.
Observations ring_of(const Observations& values, std::size_t length, std::size_t repeats = 1) {
  Observations ring(length);
  for (std::size_t i = 0; i < length; ++i) ring[i] = values[i / repeats % values.size()];
  return ring;
}

Placement placement_for(std::size_t turn, std::size_t length) {
  if (turn % 9 == 0) return {};
  if (turn == 1) return {Placement::kAtStart, Placement::kAtStart};
  return {static_cast<int>((turn + 3 * length) % kLanes),
          static_cast<int>((5 * turn + turn / 8 + length) % kLanes)};
}

/// What the subject does at the place where this call goes wrong, found by putting many inputs there.
std::string behaviour_at_fault(Rig& rig, Call call) {
  const Conversion& conversion = rig.conversion();
  if (!calls_are_cheap(rig) || rig.attempt(call) || first_wrong(rig, call) == call.elements.end()) return {};
  Observation& place = call.elements[first_wrong(rig, call) - call.elements.cbegin()];
  Observations probes = expect_stimulus(conversion, 0);
  const std::size_t affordable = std::min<std::size_t>(3000, (1 << 22) / call.elements.size());
  Random random(0);
  std::erase_if(probes, [&, all = probes.size()](const Observation& o) {
    return random.next() % all >= affordable && o.input != place.input;
  });
  for (Observation& probe : probes) {
    place = probe;
    if (rig.attempt(call)) return {};
    probe = place;
  }
  const std::vector<Diagnosis> diagnoses = Diagnoser(conversion, probes).diagnoses();
  const auto is_unexplained = [](const Diagnosis& d) { return d.finding.cause == "unexplained"; };
  return diagnoses.empty() || std::ranges::any_of(diagnoses, is_unexplained)
             ? ""
             : "; there it " + behaviours_of(diagnoses);
}

}  // namespace

bool calls_are_cheap(const Rig& rig) { return rig.subject().batch < kLongCall; }

std::optional<Finding> judge_call(Rig& rig, Call& call) {
  const Conversion& conversion = rig.conversion();
  const std::size_t length = call.elements.size();
  const auto alignment = [&] {
    const Elements buffers = rig.buffers(length, call.placement);
    const auto offset = [](const std::byte* address) {
      return reinterpret_cast<std::uintptr_t>(address) % 64;
    };
    return fmt::format("with the input {} and the output {} bytes past a 64-byte boundary",
                       offset(buffers.in), offset(buffers.out));
  };
  Finding finding;
  if (const std::optional<SubjectFault> fault = rig.attempt(call)) {
    finding = {fault->cause,
               fmt::format("{}, in a call of {} element{}", fault->what(), length, length == 1 ? "" : "s")};
    if (fault->cause == "crash" && calls_are_cheap(rig)) finding.message += " " + alignment();
    if (length > 0)
      finding.witness = {
          {length == 1 ? "input" : "first input", show_code(conversion.from(), call.elements[0].input)}};
  } else if (const auto wrong = first_wrong(rig, call); wrong != call.elements.end()) {
    finding = {"position", fmt::format("is wrong at element {} of {}, {}", wrong - call.elements.cbegin(),
                                       length, alignment())};
    show_witness(finding, conversion, *wrong);
  } else {
    return std::nullopt;
  }
  return finding;
}

Finding shrink_call(Rig& rig, Call call, const Finding& failure) {
  Finding best = failure;
  int budget = calls_are_cheap(rig) ? 400 : 48;
  const Deadline deadline = after(Seconds(kShrinkSeconds));
  const auto still_fails = [&](Call candidate) {
    const std::optional<Finding> finding = budget-- > 0 && std::chrono::steady_clock::now() < deadline
                                               ? judge_call(rig, candidate)
                                               : std::nullopt;
    if (!finding || finding->cause != failure.cause) return false;
    best = *finding;
    call = std::move(candidate);
    return true;
  };
  const auto part = [&](std::size_t begin, std::size_t end) {
    return Call{{call.elements.begin() + static_cast<std::ptrdiff_t>(begin),
                 call.elements.begin() + static_cast<std::ptrdiff_t>(end)},
                call.placement};
  };
  for (std::size_t cut = std::bit_floor(call.elements.size()); cut > 0;) {
    const std::size_t length = call.elements.size();
    if (cut >= length || !(still_fails(part(0, length - cut)) || still_fails(part(cut, length)))) cut /= 2;
  }
  best.replay = call_replay(rig.conversion(), rig.subject().origin, call, best.cause, rig.tolerance());
  if (best.cause == "position" && rig.tolerance().kind == Tolerance::exact)
    best.message += behaviour_at_fault(rig, call);
  return best;
}

Observations hard_values(const Conversion& conversion, const Observations& observations) {
  // The first and the last of each class: its least and greatest magnitude.
  std::vector<std::array<const Observation*, 2>> ends(2 * all_of_enum<InputClass>().size());
  for (const Observation& o : observations) {
    if (!o.expected.specified || !is_right(conversion, o)) continue;
    const InputFacts facts = classify(conversion, o.input);
    auto& [first, last] = ends[2 * static_cast<std::size_t>(facts.kind) + (facts.negative ? 1 : 0)];
    (first == nullptr ? first : last) = &o;
  }
  Observations hard;
  for (const auto& pair : ends) {
    for (const Observation* o : pair) {
      if (o != nullptr) hard.push_back(*o);
    }
  }
  return hard;
}

std::vector<Finding> check_placements(Rig& rig, const Observations& hard) {
  std::vector<Finding> findings;
  int failed_calls = 0;
  Call call;
  const auto judge = [&](std::span<const Observation> elements, Placement placement) {
    call.elements.assign(elements.begin(), elements.end());
    call.placement = placement;
    const std::optional<Finding> finding = judge_call(rig, call);
    if (!finding) return;
    // Failing calls are dear when each one restarts a process, and after a hang there is no time for more.
    failed_calls += finding->cause == "timeout" ? 1000 : 1;
    if (!has_cause(findings, finding->cause)) findings.push_back(shrink_call(rig, call, *finding));
  };
  const auto goes_on = [&] { return failed_calls < 50; };
  if (hard.empty()) return findings;

  judge(ring_of(hard, kLongCall, kLanes), {});
  const Observations ring = ring_of(hard, kLongCall / 4);
  if (!calls_are_cheap(rig)) {
    for (const std::size_t length : {1, 3, 15, 63}) {
      if (goes_on()) judge(std::span(ring).subspan(length, length), {});
    }
    return findings;
  }
  if (goes_on()) judge({}, {});
  for (std::size_t length = 1; length <= kLongestTail; ++length) {
    // Every hard value and offset for the tails of one vector, and some of each for those of an unrolled
    // loop.
    const std::size_t stride = length <= kLanes + 2 ? 1 : 8;
    for (std::size_t turn = length % stride; turn < std::max(hard.size(), kLanes) && goes_on();
         turn += stride) {
      judge(std::span(ring).subspan(turn, length), placement_for(turn, length));
    }
  }
  for (std::size_t length = 4 * kLanes; length < ring.size() && goes_on(); length *= 4) {
    for (const std::size_t near : {length - 1, length + 1})
      judge(std::span(ring).first(near), placement_for(near, near));
  }
  return findings;
}

std::optional<Finding> check_tail_values(Rig& rig, const Observations& observations) {
  constexpr std::size_t kLength = 3;  // less than any vector
  constexpr std::size_t kMostInputs = kLength << 12;
  Call call;
  const std::size_t count = std::min(observations.size(), kMostInputs);
  for (std::size_t k = 0; k < count; ++k) {
    const Observation& o = observations[count == observations.size() ? k : scattered(k, observations.size())];
    if (is_right(rig.conversion(), o)) call.elements.push_back(o);
    if (call.elements.size() < kLength && k + 1 < count) continue;
    if (const std::optional<Finding> finding = judge_call(rig, call)) return shrink_call(rig, call, *finding);
    call.elements.clear();
  }
  return std::nullopt;
}

std::optional<Finding> depends_on_position(Rig& rig, const Observation& wrong) {
  std::optional<std::pair<Call, Finding>> failure;
  bool ever_right = false;
  for (const std::size_t length : {std::size_t{1}, 16 * kLanes + 3}) {
    Call call{Observations(length, wrong)};
    const std::optional<Finding> finding = judge_call(rig, call);
    if (finding && finding->cause != "position") continue;
    ever_right = ever_right || std::ranges::any_of(call.elements, [&](const Observation& o) {
                   return is_right(rig.conversion(), o);
                 });
    if (finding && !failure) failure = {call, *finding};
  }
  if (!ever_right) return std::nullopt;
  return failure ? shrink_call(rig, failure->first, failure->second)
                 : Finding{"position", "is wrong only among other inputs"};
}

}  // namespace exactile
