#include "core/results_file.hpp"

#include "core/tests/full_run.hpp"
#include "core/tests/support.hpp"

namespace exactile {
namespace {

std::string with_result(const std::string& members) {
  return R"({"schema":1,"results":[{"id":"a","status":"fail","evidence":{"kind":"sampled","cases":1},)" +
         members + "}]}";
}

TEST(ResultsFile, ReadsBackWhatWasWritten) {
  const std::string text = results_json(full_run("a \"b\"\n"));
  const exactile::Run run = parse_results(text);
  EXPECT_EQ(results_json(run), text);
  const Result& result = run.results.at(0);
  EXPECT_EQ(result.evidence.seed, ~std::uint64_t{0});
  EXPECT_EQ(result.findings.at(0).codes.value_or(WitnessCodes{}).input, 0xBFF0'3000'0000'0001);
  EXPECT_EQ(result.findings.at(0).witness.at(0).name, "z");
  EXPECT_EQ(result.findings.at(0).binades.at(0).binade, -3);
  EXPECT_EQ(result.simulations.at(0).work.at(0).busy_cycles.at(1), 10.5);
  EXPECT_EQ(run.waivers.at(0).state, WaiverState::used);
  EXPECT_EQ(run.shard, (Shard{1, 3}));
}

TEST(ResultsFile, NeedsOnlyTheRequiredMembersAndIgnoresNewOnes) {
  const Result result = parse_results(with_result(R"("findings":[{"cause":"c"}],"new":[{}])")).results.at(0);
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.findings.at(0).count, 1);
}

TEST(ResultsFile, NamesTheDamage) {
  std::string wide = "{";
  for (int i = 0; i <= 10'000; ++i) wide += fmt::format("\"{}\":0,", i);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "it is empty"},
      {std::string("\xFF\xFE{\0", 4), "UTF-16"},
      {R"({"schema":1,"results":[)", "not valid JSON"},
      {"[]", "the top level has no \"schema\""},
      {R"({"schema":2,"results":7})", "it has schema 2"},
      {R"({"schema":1})", "has no \"results\""},
      {R"({"schema":1,"results":[{"id":"a","status":"fine"}]})", "results[0].status 'fine'"},
      {R"({"schema":1,"results":[],"shard":{"index":2,"count":2}})", "no shard 2 of 2"},
      {with_result(R"("findings":[{"cause":"c","count":-1}])"),
       "results[0].findings[0].count must be a whole"},
      {with_result(R"("details":{"a":1})"), "results[0].details.a must be text"},
      {with_result(R"("findings":[{"cause":"c","replay":"../x"}])"), "inside the folder"},
      {with_result(R"("findings":[{"cause":"c","replay":"/x"}])"), "inside the folder"},
      {std::string(100'000, '['), "nests more than 32"},
      {wide, "more than 10000 members"}};
  for (const auto& one : cases) EXPECT_THAT([&] { parse_results(one.first); }, IsRefused(one.second));
}

TEST(ResultsFile, LoadsReplayFilesFromInsideTheFolderOnly) {
  const TemporaryFolder temporary;
  const Path folder = temporary / "run";
  const exactile::Run run = full_run("a");
  const std::string name = replay_path(run.results[0].findings[0]);
  const auto finding = [&] { return read_results(folder).results.at(0).findings.at(0); };
  std::filesystem::create_directories(folder / "failures");
  write_text(folder / "results.json", results_json(run));
  EXPECT_EQ(finding().replay, "");
  EXPECT_EQ(replay_path(finding()), name);

  write_text(folder / name, "replay of a");
  EXPECT_EQ(finding().replay, "replay of a");

  std::filesystem::rename(folder / name, temporary / "outside");
  std::filesystem::create_symlink(temporary / "outside", folder / name);
  EXPECT_THAT(finding, IsRefused("links out of the folder"));
}

}  // namespace
}  // namespace exactile
