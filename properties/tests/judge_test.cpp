#include "properties/judge/judge.hpp"

#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/tests/support.hpp"
#include "optimized/converter.hpp"
#include "properties/judge/isolated.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/tests/faulty_converters.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

using Causes = std::set<std::string>;

Causes causes_of(const Result& result) {
  Causes causes;
  for (const Finding& finding : result.findings) causes.insert(finding.cause);
  return causes;
}

const Conversion& e4m3fn() {
  static const Conversion conversion = make_conversion("float32", "e4m3fn");
  return conversion;
}

Causes causes_of(const Subject& subject) { return causes_of(judge(e4m3fn(), {subject})); }

TEST(Judge, PassesASoundConverterThatIsNotOurs) {
  EXPECT_EQ(judge(e4m3fn(), {with_faults({})}).status, Status::pass);
}

TEST(Stimulus, HasTheCodeOfAllOnes) {
  // It is the largest unsigned integer, and the only NaN of the other format.
  for (const char* from : {"uint32", "uint64", "wide:e8m15b127:nan-at-top"}) {
    const Conversion conversion = make_conversion(from, "float16");
    EXPECT_EQ(make_stimulus(conversion, 1).inputs.back(), conversion.from().mask()) << from;
  }
}

TEST(Judge, PassesNothingWithoutASubject) { EXPECT_EQ(judge(e4m3fn(), {}).status, Status::unknown); }

TEST(Judge, NamesTheCauseOfEachFault) {
  const std::vector<std::pair<Faults, Causes>> cases = {
      {{.truncates = true}, {"truncation"}},
      {{.ties_away = true}, {"ties-away"}},
      {{.loses_sticky = true}, {"sticky-bits"}},
      {{.loses_sticky_in_subnormals = true}, {"sticky-bits"}},
      {{.loses_carry = true}, {"lost-carry"}},
      {{.via_bfloat16 = true}, {"double-rounding"}},
      {{.flushes = true}, {"subnormals-flushed"}},
      {{.oversized_shift = true}, {"tiny-inputs"}},
      {{.loses_zero_sign = true}, {"signed-zero"}},
      {{.nan_to_largest = true}, {"nan-handling"}},
      {{.saturates = true}, {"overflow"}},
      {{.limit_before_rounding = true}, {"overflow"}},
      {{.bias = 8}, {"wrong-format"}},
      {{.largest = 0x77}, {"wrong-format"}},
      {{.ties_away = true, .flushes = true}, {"ties-away", "subnormals-flushed"}},
      {{.ties_away = true, .via_bfloat16 = true}, {"ties-away", "double-rounding"}},
      {{.truncates = true, .nan_to_largest = true}, {"truncation", "nan-handling"}},
      {{.loses_carry = true, .loses_zero_sign = true}, {"lost-carry", "signed-zero"}},
      {{.loses_sticky = true, .saturates = true}, {"sticky-bits", "overflow"}},
  };
  for (const auto& [faults, causes] : cases) EXPECT_EQ(causes_of(with_faults(faults)), causes);
}

TEST(Judge, FindsAFaultInOneExponent) {
  const Result result = judge(e4m3fn(), {elementwise([](std::uint32_t x, auto, auto) {
                                return to_e4m3fn(x, {.ties_away = (x >> 23 & 0xFF) == 130});
                              })});
  ASSERT_EQ(causes_of(result), Causes{"ties-away"});
  EXPECT_THAT(result.findings[0].message, testing::HasSubstr("2^3 to 2^4: 0x41080000 (8.5)"));
}

TEST(Judge, FindsFaultsOfLaneTailAndLength) {
  const std::vector<std::function<bool(std::size_t, std::size_t)>> places = {
      [](std::size_t i, std::size_t) { return i % 64 == 37; },
      [](std::size_t i, std::size_t) { return i % 16 == 0; },
      [](std::size_t i, std::size_t n) { return i >= n / 16 * 16; },
      [](std::size_t i, std::size_t n) { return i < n / 16 * 16; },
      [](std::size_t i, std::size_t n) { return n % 64 == 63 && i == n - 1; },
      [](std::size_t i, std::size_t) { return i >= 1 << 16; }};
  for (const auto& is_faulty : places) {
    EXPECT_EQ(causes_of(elementwise([&](std::uint32_t x, std::size_t i, std::size_t n) {
                return to_e4m3fn(x, {.ties_away = is_faulty(i, n)});
              })),
              Causes{"position"});
  }
}

TEST(Judge, FindsAFaultOfAlignment) {
  const Converter sound(e4m3fn());
  const Subject subject = function_subject("faulty", [&](const Elements& e) {
    sound(e);
    if (e.count > 0 && reinterpret_cast<std::uintptr_t>(e.out) % 64 == 13) e.out[0] = std::byte{1};
  });
  EXPECT_EQ(causes_of(subject), Causes{"position"});
}

TEST(Judge, FindsUnwrittenOutputsAndStrayWrites) {
  const Converter sound(e4m3fn());
  EXPECT_EQ(causes_of(function_subject("no tail",
                                       [&](const Elements& e) { sound({e.in, e.out, e.count / 8 * 8}); })),
            Causes{"unwritten"});
  const Subject overruns = function_subject("overruns", [&](const Elements& e) {
    sound(e);
    if (reinterpret_cast<std::uintptr_t>(e.out + e.count) % 4096 != 0) e.out[e.count] = std::byte{0};
  });
  EXPECT_EQ(causes_of(overruns), Causes{"out-of-bounds"});
}

TEST(Judge, SavesAShrunkFailureThatReplays) {
  const Result result = judge(e4m3fn(), {with_faults({.truncates = true})});
  const auto saved = nlohmann::json::parse(result.findings.at(0).replay);
  EXPECT_EQ(saved["inputs"], nlohmann::json{"0x3a800001"});
  EXPECT_EQ(causes_of(replay_call(saved)), Causes{"truncation"});

  auto repaired = saved;
  repaired["subject"] = kernel_subject(e4m3fn(), best_simd_target()).origin;
  EXPECT_EQ(replay_call(repaired).status, Status::pass);
}

TEST(Judge, ThreadedSweepFindsOneWrongInputAmongAll) {
  constexpr std::uint32_t kInput = 0x40490FDB;
  const Converter sound(e4m3fn());
  const Subject subject = function_subject("faulty", [&](const Elements& e) {
    sound(e);
    // Searching only where the input can be keeps this subject as fast as the kernel.
    for (std::size_t i = 0; e.count > 0 && load_code(e.in, 0, 4) >> 20 == kInput >> 20 && i < e.count; ++i) {
      if (load_code(e.in, i, 4) == kInput) e.out[i] ^= std::byte{1};
    }
  });
  EXPECT_EQ(judge(e4m3fn(), {subject}).status, Status::pass);
  const Result result = judge(e4m3fn(), {subject}, {.exhaustive = true});
  EXPECT_EQ(result.evidence.kind, EvidenceKind::exhaustive);
  EXPECT_EQ(result.evidence.cases, Code{1} << 32);
  ASSERT_EQ(causes_of(result), Causes{"unexplained"});
  EXPECT_EQ(result.findings[0].count, 1);
  EXPECT_EQ(result.findings[0].ranges, (std::vector<InputRange>{{"0x40490fdb", "0x40490fdb"}}));
}

TEST(IsolatedService, SendsAllOfALongRequestToAChildThatStalls) {
  IsolatedService service(
      [](const nlohmann::json& request) { return request.is_null() ? nlohmann::json(getpid()) : request; });
  const pid_t child = service.ask({}, 60);
  ASSERT_EQ(kill(child, SIGSTOP), 0);
  const std::jthread resume([=] {
    std::this_thread::sleep_for(Seconds(0.6));
    kill(child, SIGCONT);
  });
  const nlohmann::json request = std::string(1 << 20, 'x');
  EXPECT_TRUE(service.ask(request, 20, [] { return false; }) == request);
}

TEST(Judge, CountsEveryWrongInputOfATable) {
  const Conversion nearest = make_conversion("float32", "bfloat16");
  const Result result = judge_table(
      nearest, reference::run_table(make_conversion("float32", "bfloat16", {}, false, "glow")), "glow");
  ASSERT_EQ(causes_of(result), Causes{"truncation"});
  // Of each sign's 0x7F80 intervals, all go wrong above the tie, and every other one at it.
  EXPECT_EQ(result.findings[0].count, Code{2} * (0x7F80 * 0x7FFF + 0x7F80 / 2));
}

}  // namespace
}  // namespace exactile
