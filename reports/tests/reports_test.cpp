#include "reports/reports.hpp"

#include "core/results_file.hpp"
#include "core/shell_command.hpp"
#include "core/tests/full_run.hpp"
#include "core/tests/support.hpp"

namespace exactile {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string page_of(const Result& result) { return render_reports(results_json({.results = {result}})).html; }

std::string page_of(const WitnessCodes& codes) {
  return page_of({.id = "convert/a/b", .status = Status::fail, .findings = {{.cause = "c", .codes = codes}}});
}

/// The sign, exponent and mantissa cells of the bits table.
std::string cells(const std::vector<std::string>& fields) {
  std::string text;
  for (const std::string& field : fields)
    text += R"(<td class="field">)" + (field.empty() ? "" : "<span>" + field + "</span>") + "</td>";
  return text;
}

TEST(Reports, KeepUsersTextAsText) {
  const Reports reports = render_reports(results_json(full_run("<script x>\"&{{label}}\x01\xFF")));
  for (const std::string& text : {reports.html, reports.junit}) {
    EXPECT_THAT(text, HasSubstr("&lt;script x&gt;&quot;&amp;{{label}}?"));
    EXPECT_THAT(text, Not(testing::ContainsRegex("<script x|\x01")));
    EXPECT_THAT(text, Not(HasSubstr("\xFF")));
  }
}

TEST(Reports, QuoteAWordForTheShell) {
  EXPECT_EQ(shell_command({"a", "b c", "", "it's", "$x"}), R"(a 'b c' '' 'it'\''s' '$x')");
}

TEST(Witness, MarksTheBitsThatAreRoundedAwayAndThoseThatAreWrong) {
  // -1.3125 is a quarter of the way from -1.25 to -1.5, its neighbours in E5M2.
  const std::string page =
      page_of(WitnessCodes{"float16",
                           "float8_e5m2",
                           0xBD40,
                           0xBD,
                           0xBE,
                           0xBD,
                           0xBE,
                           {{"input", "-1.3125"}, {"inner", "-1.25"}, {"outer", "-1.5"}}});
  EXPECT_THAT(page, HasSubstr(cells({"1", "01111", "01<mark>01000000</mark>"})));
  EXPECT_THAT(page, HasSubstr(cells({"1", "01111", "<mark>10</mark>"})));
  // The neighbours are drawn at 22% and 78%, the lesser on the left.
  EXPECT_THAT(page, HasSubstr(R"(<circle class="fail" cx="22%")"));
  EXPECT_THAT(page, HasSubstr(R"(<svg class="pointer" x="64%")"));
}

TEST(Witness, TellsATieFromTheInputsNextToIt) {
  // 2^-25 is halfway from 0 to float16's least value, and its neighbours in float64 share its first 15
  // digits.
  const auto page = [](Code input, const char* value) {
    return page_of(WitnessCodes{"float64",
                                "float16",
                                input,
                                0,
                                1,
                                0,
                                1,
                                {{"input", value}, {"inner", "0"}, {"outer", "5.9604644775390625e-8"}}});
  };
  EXPECT_THAT(page(0x3E5F'FFFF'FFFF'FFFF, "2.9802322387695309...e-8"), HasSubstr("just short of the tie"));
  EXPECT_THAT(page(0x3E60'0000'0000'0000, "2.9802322387695312...e-8"), HasSubstr("input, on the tie"));
  EXPECT_THAT(page(0x3E60'0000'0000'0001, "2.9802322387695319...e-8"), HasSubstr("just past the tie"));
}

TEST(Witness, SplitsIntegersAndHiFloat8) {
  const std::string page = page_of(WitnessCodes{"int4", "hifloat8", 0x9, 0x6D, 0x4D});
  EXPECT_THAT(page, HasSubstr(cells({"1", "", "001"})));
  EXPECT_THAT(page, HasSubstr(cells({"0", "110110", "1"})));
  EXPECT_THAT(page, HasSubstr(cells({"0", "1<mark>0</mark>011", "01"})));
  EXPECT_THAT(page, Not(HasSubstr("Between its neighbours")));
}

TEST(Witness, OfAFormatThatIsNotKnownHasNoPicture) {
  EXPECT_THAT(page_of(WitnessCodes{"float128", "float32"}), Not(HasSubstr(R"(class="bits")")));
}

TEST(Simulations, ShowMemoryPastItsCapacity) {
  const SimulationRecord record{.machine_cores = 1, .memory = 768, .buffers = {{"x[0]", 512}, {"x[1]", 512}}};
  const std::string page = page_of({.id = "op/a/b", .status = Status::fail, .simulations = {record}});
  EXPECT_THAT(page, HasSubstr("1,024 B of 768 B, 133%"));
  EXPECT_THAT(page, HasSubstr(R"(<line class="limit" x1="75%")"));
}

Result result_with(Status status, EvidenceKind kind = EvidenceKind::sampled, const char* cause = "a",
                   std::uint64_t count = 1) {
  Result result{.id = "x", .status = status, .evidence = {kind, 10}};
  if (is_failure(status)) result.findings = {{cause, "", count}};
  return result;
}

/// The one change, if any, and the exit status. Both runs also have a result that passes.
std::string change_between(std::vector<Result> before, std::vector<Result> after) {
  for (std::vector<Result>* results : {&before, &after}) results->push_back({"steady", Status::pass});
  const Comparison comparison = compare_runs({.results = before}, {.results = after});
  EXPECT_LE(comparison.changes.size(), 1);
  return fmt::format("{} {}", comparison.changes.empty() ? "none" : name_of(comparison.changes[0].kind),
                     comparison.exit_status());
}

TEST(Baseline, SortsEachChangeOfStatus) {
  using enum Status;
  const std::vector<std::tuple<Status, Status, const char*>> cases = {
      {pass, pass, "none 0"},
      {pass, fail, "newly failing 1"},
      {waived, crash, "newly failing 1"},
      {not_run, timeout, "newly failing 1"},
      {expected_finding, fail, "newly failing 1"},
      {fail, fail, "still failing 0"},
      {fail, pass, "fixed 0"},
      {fail, waived, "newly waived or expected 0"},
      {fail, not_run, "no longer covered 1"},
      {pass, unsupported, "no longer covered 1"},
      {pass, unknown, "no longer covered 1"},
      {not_run, unknown, "none 2"},
      {not_run, pass, "newly covered 0"}};
  for (const auto& [before, after, change] : cases)
    EXPECT_EQ(change_between({result_with(before)}, {result_with(after)}), change)
        << name_of(before) << name_of(after);
  EXPECT_EQ(change_between({result_with(fail)}, {}), "no longer covered 1");
  EXPECT_EQ(change_between({}, {result_with(fail)}), "newly failing 1");
  EXPECT_EQ(compare_runs({}, {}).exit_status(), 2);
}

TEST(Baseline, AFailureThatGrowsIsNew) {
  using enum EvidenceKind;
  const auto failure = [](EvidenceKind kind, const char* cause, std::uint64_t count) {
    return std::vector{result_with(Status::fail, kind, cause, count)};
  };
  EXPECT_EQ(change_between(failure(sampled, "a", 5), failure(sampled, "b", 5)), "newly failing 1");
  EXPECT_EQ(change_between(failure(exhaustive, "a", 5), failure(exhaustive, "a", 6)), "newly failing 1");
  EXPECT_EQ(change_between(failure(sampled, "a", 5), failure(sampled, "a", 6)), "still failing 0");
}

TEST(Baseline, SampledCountsCompareOnlyOnTheSameCases) {
  Result before = result_with(Status::fail, EvidenceKind::sampled, "a", 5);
  before.evidence.seed = 1;
  std::vector<Result> after(4, before);
  for (Result& result : after) result.findings[0].count = 6;
  EXPECT_EQ(change_between({before}, {after[0]}), "newly failing 1");
  EXPECT_EQ(compare_runs({.environment = {{"commit", "1"}}, .results = {before}},
                         {.environment = {{"commit", "2"}}, .results = {after[0]}})
                .exit_status(),
            0);
  after[0].evidence.seed = 2;
  after[1].evidence.cases = 20;
  after[2].details["sample"] = "other";
  after[3].campaign.emplace();
  for (const Result& result : after) EXPECT_EQ(change_between({before}, {result}), "still failing 0");
}

TEST(Baseline, AWeakerCheckFixesNothing) {
  const Result failed = result_with(Status::fail, EvidenceKind::exhaustive);
  std::vector<Result> weaker(4, result_with(Status::pass, EvidenceKind::exhaustive));
  EXPECT_EQ(change_between({failed}, {weaker[0]}), "fixed 0");
  weaker[0].evidence.kind = EvidenceKind::sampled;
  weaker[1].evidence.tolerance = "within 1 ulp";
  weaker[2].evidence.unspecified = 1;
  weaker[3].evidence.unverified = {"NaN"};
  for (const Result& result : weaker) EXPECT_EQ(change_between({failed}, {result}), "no longer covered 1");
}

TEST(Baseline, AnOldFaultOrGapDoesNotHideLostCoverage) {
  EXPECT_EQ(
      change_between({result_with(Status::fail, EvidenceKind::exhaustive)}, {result_with(Status::fail)}),
      "no longer covered 1");
  Result before = result_with(Status::pass);
  before.evidence.unverified = {"flags"};
  Result after = before;
  EXPECT_EQ(change_between({before}, {after}), "none 0");
  after.evidence.unverified.emplace_back("ties");
  EXPECT_EQ(change_between({before}, {after}), "no longer covered 1");
}

TEST(Baseline, ComparesGapsByWhatTheyLeaveUnverified) {
  const auto change = [](const char* was, const char* is) {
    Result before = result_with(Status::pass);
    Result after = before;
    before.evidence.unverified = {was};
    after.evidence.unverified = {is};
    return change_between({before}, {after});
  };
  const char* ties = "no ties present: tie rule unverified";
  const char* some_ties =
      "no tie with an even value below it present: ties to even and ties away not told apart";
  EXPECT_EQ(change("no NaNs present: NaN handling unverified", ties), "no longer covered 1");
  EXPECT_EQ(change(some_ties, ties), "no longer covered 1");
  EXPECT_EQ(change(ties, some_ties), "none 0");
  EXPECT_EQ(change("a fault stopped the run: values unverified", ties), "none 0");
  EXPECT_EQ(change("1 of 401 cases declined: those unverified", "2 of 402 cases declined: those unverified"),
            "none 0");
}

TEST(Baseline, TellsSubjectsApartOnlyIfTheyShareAnId) {
  const auto on = [](const char* subject, Status status) {
    Result result = result_with(status);
    result.subject = subject;
    return result;
  };
  EXPECT_EQ(change_between({on("a", Status::pass)}, {on("b", Status::pass)}), "none 0");
  EXPECT_EQ(change_between({on("a", Status::pass), on("b", Status::fail)},
                           {on("b", Status::pass), on("a", Status::pass)}),
            "fixed 0");
  EXPECT_EQ(change_between({on("a", Status::pass), on("b", Status::pass)}, {on("b", Status::pass)}),
            "no longer covered 1");
}

}  // namespace
}  // namespace exactile
