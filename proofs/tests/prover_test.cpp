#include <limits>

#include "core/tests/support.hpp"
#include "optimized/planners/broadcast_plan.hpp"
#include "proofs/invariants.hpp"
#include "proofs/rounding_proof.hpp"
#include "properties/suite/proof_checks.hpp"
#include "properties/suite/property.hpp"
#include "reference/convert.hpp"

namespace exactile::proofs {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// Each step combines two earlier values.
struct Step {
  std::int64_t operation;
  std::int64_t left;
  std::int64_t right;
};

template <class I>
I evaluate(const std::vector<Step>& steps, std::vector<I> values) {
  for (const auto& [operation, left, right] : steps) {
    const I a = values[left];
    const I b = values[right];
    const std::array<std::function<I()>, 10> operations = {[&] { return a + b; },
                                                           [&] { return a - b; },
                                                           [&] { return a * b; },
                                                           [&] { return a / b; },
                                                           [&] { return a % b; },
                                                           [&] { return lesser(a, b); },
                                                           [&] { return greater(a, b); },
                                                           [&] { return a < b ? a : -b; },
                                                           [&] { return wrap_unsigned(a, 8); },
                                                           [&] { return wrap_signed(a, 32); }};
    values.push_back(operations.at(operation)());
  }
  return values.back();
}

// The inputs have wide ranges and are pinned only afterwards, so the symbolic run cannot fold constants.
TEST(Symbolic, ComputesWhatInt64Does) {
  const auto property = [](Draw& draw) -> std::optional<Finding> {
    const std::int64_t reach = draw.one_of<std::int64_t>({9, 9, 1000, std::int64_t{1} << 40});
    const std::int64_t low = draw.one_of<std::int64_t>({-reach, 0, 1});
    const std::vector<std::int64_t> numbers = {draw.between(low, reach), draw.between(low, reach),
                                               draw.between(-12, 12)};
    std::vector<Step> steps(draw.between(1, 4));
    for (std::int64_t i = 0; i < std::ssize(steps); ++i)
      steps[i] = {draw.between(0, 9), draw.between(i, i + 2), draw.between(0, i + 2)};
    std::optional<std::int64_t> expected;
    try {
      evaluate<Checked>(steps, {numbers.begin(), numbers.end()});
      expected = evaluate(steps, numbers);
    } catch (const Undefined&) {
      expected.reset();
    }
    const Report report = prove([&](auto& c) {
      const auto x = c.input("x", low, reach);
      const auto y = c.input("y", low, reach);
      c.assume("pinned", (2 * x + y == 2 * numbers[0] + numbers[1]) & (x - y == numbers[0] - numbers[1]));
      c.check("same", evaluate<IntOf<decltype(c)>>(steps, {x, y, numbers[2]}) == expected.value_or(0));
    });
    const bool right =
        expected ? report.proved() : !report.refutations.empty() && report.refutations[0].claim != "same";
    return right ? std::nullopt : std::optional(Finding{"semantics", to_string(report)});
  };
  const Result result = check_property(property, 1, 400);
  EXPECT_EQ(result.status, Status::pass) << (result.findings.empty() ? "" : result.findings[0].message);
}

TEST(Symbolic, WrapsAsFixedWidthIntegersDo) {
  for (const std::int64_t x :
       std::initializer_list<std::int64_t>{0, -1, 300, -300, 1LL << 31, -(1LL << 31) - 1, (1LL << 40) + 5}) {
    EXPECT_EQ(wrap_unsigned(x, 8), static_cast<std::uint8_t>(x));
    EXPECT_EQ(wrap_signed(x, 32), static_cast<std::int32_t>(x));
  }
}

TEST(Prover, DividesTowardZeroAndShortCircuits) {
  EXPECT_TRUE(prove([](auto& c) {
                const auto a = c.input("a", -1000, 1000);
                const auto b = c.input("b", -1000, 1000);
                c.check("truncates", b == 0 || -a / b == -(a / b));
              }).proved());
}

TEST(Prover, FindsTheLeastWitnessOverAllPaths) {
  const Report report = prove([](auto& c) {
    const auto n = c.input("n", 0, 1 << 30);
    if (n > 5000) c.check("small", n < 7000);
    if (n % 7 == 3) c.check("small", n < 100);
  });
  ASSERT_EQ(report.refutations.size(), 1);
  EXPECT_EQ(report.refutations[0].witness, (Witness{{"n", 101}}));
  EXPECT_TRUE(report.refutations[0].is_least);
}

TEST(Prover, FindsOverflowAndDivisionByZero) {
  const Report report = prove([](auto& c) {
    const auto n = c.input("n", 0, std::numeric_limits<std::int64_t>::max());
    const auto product = n * 4;
    c.check("anything", product + 1 / (n - 9) >= -1);
  });
  ASSERT_EQ(report.refutations.size(), 2);
  EXPECT_EQ(report.refutations[0].witness, (Witness{{"n", 1LL << 61}}));
  EXPECT_EQ(report.refutations[1].detail, "1 is divided by zero");
}

TEST(Prover, NeverPassesVacuously) {
  const auto unknowns = [](auto body, std::vector<std::string> labels = {}) {
    return prove(Proof(body, std::move(labels))).unknowns;
  };
  EXPECT_THAT(unknowns([](auto& c) {
                const auto n = c.input("n", 0, 9);
                c.assume("impossible", n * n == 2);
                c.check("absurd", n > 100);
              }),
              Contains(HasSubstr("meets the assumptions")));
  EXPECT_THAT(unknowns([](auto& c) { c.input("n", 0, 9); }), Contains(HasSubstr("claims nothing")));
  EXPECT_THAT(unknowns([](auto& c) { c.check("true", c.input("n", 0, 9) < 10); }, {"a mode"}),
              Contains(HasSubstr("no input reaches 'a mode'")));
  EXPECT_THAT(unknowns([](auto& c) {
                for (auto n = c.input("n", 0, 1 << 30); n > 0;) n -= 1;
              }),
              Contains(HasSubstr("does not end")));
}

TEST(Prover, ReportsUnknownAsUnknown) {
  const auto fermat = [](auto& c) {
    const auto x = c.input("x", 1, 1 << 20);
    const auto y = c.input("y", 1, 1 << 20);
    const auto z = c.input("z", 1, 1 << 20);
    c.check("no cubes sum to a cube", x * x * x + y * y * y != z * z * z);
  };
  EXPECT_EQ(proof_check({"fermat", "", Proof(fermat)}).run({}).status, Status::unknown);
}

TEST(Prover, FindsWhereTheReciprocalFirstFails) {
  std::uint32_t first = 0;
  while ((first + 5) * 43691U >> 18 == (first + 5) / 6) ++first;
  const auto proofs = broadcast_proofs();
  const Report report =
      prove(std::ranges::find(proofs, "broadcast_inner/published/reciprocal", &PlannerProof::name)->proof);
  EXPECT_EQ(report.refutations.at(0).witness, (Witness{{"blocks", first}}));
}

template <class I, class Other>
constexpr bool kMultiplies = requires(I n, Other other) { n* other; };

TEST(Prover, TakesNoOperandThatWouldChangeTheArithmetic) {
  EXPECT_TRUE(
      (kMultiplies<Symbolic, int> && kMultiplies<Symbolic, std::uint32_t> && kMultiplies<Checked, int>));
  EXPECT_FALSE((kMultiplies<Symbolic, double> || kMultiplies<Checked, double>));
  EXPECT_FALSE((kMultiplies<Symbolic, std::size_t> || kMultiplies<Checked, std::size_t>));
}

TEST(Prover, ANegativeSizeMakesNoRoom) {
  const Report report = prove([](auto& c) {
    const auto table = c.input("table", 0, 1000);
    check_capacity(c, "memory", {table, 256 - table}, 1, 256);
  });
  ASSERT_EQ(report.refutations.size(), 1);
  EXPECT_EQ(value_in(report.refutations[0].witness, "table"), 257);
}

TEST(RoundingProof, RefutesAnOddFloatWithTooFewBitsOrTooMany) {
  const Format half = find_format("float16");
  const Format bfloat = find_format("bfloat16");
  EXPECT_TRUE(prove_odd_float(half, kBitsUnderOddFloat).proved());
  EXPECT_EQ(prove_odd_float(half, kBitsUnderOddBfloat + 1).refutations.size(), 1);
  EXPECT_TRUE(prove_odd_float(bfloat, kBitsUnderOddBfloat).proved());
  EXPECT_EQ(prove_odd_float(bfloat, kBitsUnderOddFloat).refutations.size(), 1);
}

TEST(RoundingProof, RefutesEachFaultyRecipeWithAnInputThatShowsIt) {
  const std::vector<std::function<void(Policy&)>> faults = {
      [](Policy& p) { p.rounding = Rounding::nearest_away; },
      [](Policy& p) { p.overflow = OnOverflow::saturate; },
      [](Policy& p) { p.subnormals = Subnormals::flush_outputs; },
      [](Policy& p) { p.signed_zero = SignedZero::positive; },
      [](Policy& p) { p.nan = OnNan::zero; },
      [](Policy& p) { p.infinity = OnInfinity::saturate; }};
  const Cast sound = default_cast(find_format("float64"), find_format("e4m3fn"));
  for (const auto& plant : faults) {
    Cast faulty = sound;
    plant(faulty.policy);
    const Report report = prove_rounding(sound, core_program(faulty));
    ASSERT_EQ(report.refutations.size(), 1);
    const auto input = static_cast<Code>(value_in(report.refutations[0].witness, "input"));
    EXPECT_NE(reference::convert(sound, input), reference::convert(faulty, input));
  }
}

}  // namespace
}  // namespace exactile::proofs
