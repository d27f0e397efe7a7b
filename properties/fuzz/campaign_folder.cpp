#include "properties/fuzz/campaign_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "core/json.hpp"
#include "core/merge.hpp"
#include "core/results_file.hpp"
#include "properties/suite/suite.hpp"

namespace exactile {
namespace {

using Json = nlohmann::json;
namespace fs = std::filesystem;

constexpr const char* kCorpusFile = "campaign.json";
constexpr std::uintmax_t kMaxCorpusBytes = std::uintmax_t{1} << 30;

void retire_mended_findings(Result& result, const Path& folder) {
  std::erase_if(result.findings, [&](const Finding& finding) {
    if (finding.replay.empty() || replay_file(folder / replay_path(finding)).status != Status::pass)
      return false;
    result.details["no longer reproduces: " + finding.cause] = replay_path(finding);
    return true;
  });
}

void remove_partial_files(const Path& folder) {
  std::error_code missing;
  for (const Path& parent : {folder, folder / "failures"}) {
    for (const auto& entry : fs::directory_iterator(parent, missing)) {
      if (entry.path().extension().string().starts_with(".partial-")) fs::remove(entry.path());
    }
  }
}

void load_corpus(TargetState& target, const Json& saved, bool is_same_build) {
  for (const Json& choices : saved.at("waiting")) target.corpus.waiting.push_back(choices);
  for (const Json& entry : saved.at("entries")) {
    // Another build may count features otherwise, so its cases run again to find theirs.
    is_same_build ? target.corpus.entries.push_back({entry.at(0), entry.at(1)})
                  : target.corpus.waiting.push_back(entry.at(0));
  }
  if (!is_same_build) return;
  for (const Json& feature : saved.at("features")) target.corpus.hits[feature] = 1;
  target.is_seeded = saved.at("seeded");
}

}  // namespace

bool holds_campaign(const Path& folder) { return fs::exists(folder / kCorpusFile); }

CampaignFolder::CampaignFolder(Path folder, const Run& run) : folder_(std::move(folder)), run_(run) {
  require(holds_campaign(folder_) || !fs::exists(folder_ / "results.json"),
          "{} holds the results of something other than a campaign; name another folder", folder_.string());
  fs::create_directories(folder_);
  lock_ = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
  // Some shared file systems have no locks at all.
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw InputError("another campaign is running in {}", folder_.string());
  }
}

CampaignFolder::~CampaignFolder() { close(lock_); }

CampaignState CampaignFolder::load(const std::vector<FuzzTarget>& targets, std::uint64_t seed) const {
  const Path path = folder_ / kCorpusFile;
  const std::string text = fs::exists(path) ? read_text(path, kMaxCorpusBytes) : corpus_text({});
  std::vector<Result> earlier =
      fs::exists(folder_ / "results.json") ? read_results(folder_).results : std::vector<Result>{};
  CampaignState state = reading_json(path.string(), [&] {
    const Json saved = parse_json(text);
    require_schema(saved, kCampaignSchema, "campaign");
    require(saved.at("job") == run_.job,
            "it is a campaign with another subject, pattern, machine or seed; name another folder");
    require(saved.at("shard") == Json{run_.shard.index, run_.shard.count},
            "it is shard {}/{}; each shard needs a folder of its own", saved["shard"].at(0).dump(),
            saved["shard"].at(1).dump());
    const bool is_same_build = saved.at("build") == build_of(run_);
    CampaignState loaded{saved.at("seconds")};
    for (const FuzzTarget& target : targets) {
      Result result = target.result;
      result.campaign.emplace();
      if (const auto old = std::ranges::find(earlier, result.id, &Result::id);
          old != earlier.end() && old->campaign) {
        result = std::move(*old);
        earlier.erase(old);
      }
      if (!is_same_build) {
        retire_mended_findings(result, folder_);
        // What another build passed says nothing of this one.
        result.evidence.unspecified = result.evidence.cases;
        if (result.evidence.cases > 0)
          result.details["note"] =
              fmt::format("{} cases ran on earlier builds, and count as unspecified", result.evidence.cases);
      }
      result.evidence.seed = seed;
      // Each shard, target and resumption has a stream of its own.
      const Corpus corpus(Features::hash_of(seed, run_.shard.index, result.id, result.evidence.cases));
      loaded.targets.push_back({std::move(result), corpus});
      if (saved.at("targets").contains(target.result.id))
        load_corpus(loaded.targets.back(), saved["targets"][target.result.id], is_same_build);
    }
    return loaded;
  });
  for (Result& result : earlier) state.targets.push_back({std::move(result), Corpus(0)});
  remove_partial_files(folder_);
  return state;
}

std::string CampaignFolder::corpus_text(const CampaignState& state) const {
  Json targets = Json::object();
  for (const auto& [result, corpus, is_seeded] : state.targets) {
    Json& saved = targets[result.id] = {{"seeded", is_seeded},
                                        {"waiting", corpus.waiting},
                                        {"entries", Json::array()},
                                        {"features", Json::array()}};
    for (const auto& [choices, feature] : corpus.entries) saved["entries"].push_back({choices, feature});
    for (const auto& [feature, hits] : corpus.hits) saved["features"].push_back(feature);
  }
  return Json{{"schema", kCampaignSchema},
              {"job", run_.job},
              {"shard", {run_.shard.index, run_.shard.count}},
              {"build", build_of(run_)},
              {"seconds", state.seconds},
              {"targets", std::move(targets)}}
      .dump();
}

void CampaignFolder::save_corpus(const CampaignState& state) const {
  write_text(folder_ / kCorpusFile, corpus_text(state));
}

}  // namespace exactile
