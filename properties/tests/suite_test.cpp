#include "properties/suite/suite.hpp"

#include <nlohmann/json.hpp>

#include "core/tests/support.hpp"
#include "properties/suite/law_checks.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

/// The default suite, a part at a time: each source format, and each other kind of check.
std::vector<std::string> parts() {
  std::vector<std::string> patterns;
  for (const Check& check : all_checks()) {
    const std::size_t slash = check.id.find('/');
    const bool is_split =
        check.id.starts_with("convert") || check.id.starts_with("proof") || check.id.starts_with("op");
    if (!check.in_default) continue;
    std::string part = check.id.substr(0, is_split ? check.id.find_first_of("/@", slash + 1) : slash);
    if (std::ranges::count(patterns, part) == 0) patterns.push_back(std::move(part));
  }
  return patterns;
}

class BuiltIn : public testing::TestWithParam<std::string> {};

TEST_P(BuiltIn, Conforms) {
  std::vector<std::string> patterns = {GetParam()};
  if (GetParam().starts_with("convert/quarter")) patterns.push_back(GetParam() + "@*");
  const std::vector<Result> results = run_checks(all_checks(), patterns, {});
  for (const Result& result : results) {
    for (const Finding& finding :
         result.status == Status::expected_finding ? std::vector<Finding>{} : result.findings) {
      ADD_FAILURE() << result.id << ": " << finding.cause << ": " << finding.message << "\n"
                    << finding.replay.substr(0, 2000);
    }
    EXPECT_NE(result.status, Status::unknown) << result.id;
  }
  EXPECT_EQ(verdict_of(results), Verdict::conforms);
}

INSTANTIATE_TEST_SUITE_P(Suite, BuiltIn, testing::ValuesIn(parts()), [](const auto& part) {
  std::string name = part.param;
  std::ranges::replace_if(name, [](char c) { return c == '/' || c == '-'; }, '_');
  return name;
});

TEST(Suite, HasDistinctIdsAndEveryPairByDefault) {
  std::set<std::string> ids;
  std::set<std::string> defaults;
  for (const Check& check : all_checks()) {
    EXPECT_TRUE(ids.insert(check.id).second) << check.id;
    if (check.in_default) defaults.insert(check.id);
  }
  for (const Format& from : all_formats()) {
    for (const Format& to : all_formats()) EXPECT_TRUE(defaults.contains(Conversion({from, to}).id()));
  }
}

TEST(Suite, ShowsWhatItLeavesOutAndRunsItWhenAsked) {
  const std::vector<Result> results = run_checks(all_checks(), {"convert/int8/int4"}, {});
  EXPECT_EQ(std::ranges::count(results, Status::pass, &Result::status), 1);
  EXPECT_GE(std::ranges::count(results, Status::not_run, &Result::status), 6);
  EXPECT_EQ(run_checks(all_checks(), {"convert/int8/int4/odd"}, {}).at(0).status, Status::pass);
  EXPECT_THAT([] { run_checks(all_checks(), {"law", "convert/int9"}, {}); },
              IsRefused("'convert/int9' selects nothing"));
}

TEST(Suite, FailsADocumentedFindingThatChangesOrGoes) {
  for (const auto& [status, as_documented, expected] :
       {std::tuple{Status::fail, true, Status::expected_finding},
        {Status::fail, false, Status::fail},
        {Status::pass, true, Status::fail}}) {
    Result result{.status = status};
    expect_finding(result, as_documented, "a flaw");
    EXPECT_EQ(result.status, expected);
  }
}

reference::Outcome changed(const Conversion& conversion, Code input, std::uint32_t random,
                           const std::function<void(Policy&)>& change) {
  Cast cast = conversion.steps().back();
  change(cast.policy);
  return reference::convert(cast, input, random);
}

TEST(Laws, EachFailsOnAFaultyModelAndShrinksToAReplay) {
  const ConversionModel truncates = [](const Conversion& c, Code x, std::uint32_t r) {
    return changed(c, x, r, [](Policy& p) { p.rounding = Rounding::toward_zero; });
  };
  const ConversionModel rounds_up = [](const Conversion& c, Code x, std::uint32_t r) {
    return changed(c, x, r, [](Policy& p) { p.rounding = Rounding::up; });
  };
  const ConversionModel flips_a_bit = [](const Conversion& c, Code x, std::uint32_t r) {
    return reference::Outcome{reference::convert(c, x, r).code ^ 1};
  };
  const std::map<std::string, ConversionModel> faults = {
      {"round-trip", flips_a_bit}, {"monotone", flips_a_bit}, {"symmetry", rounds_up},
      {"nearness", truncates},     {"stochastic", truncates}, {"unbounded", truncates},
      {"engines-agree", truncates}};
  ASSERT_EQ(faults.size(), conversion_laws(truncates).size());
  for (const auto& [law, model] : faults) {
    const Result result = run_checks(conversion_laws(model), {"law/convert/" + law}, {}).at(0);
    ASSERT_EQ(result.status, Status::fail) << law;
    const auto saved = nlohmann::json::parse(result.findings.at(0).replay);
    EXPECT_LT(saved["inputs"].size(), 100) << law;
    EXPECT_EQ(replay_law(saved).status, Status::pass) << "our own reference keeps " << law;
  }
}

}  // namespace
}  // namespace exactile
