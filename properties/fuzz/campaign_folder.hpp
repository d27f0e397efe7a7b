#pragma once

#include "core/files.hpp"
#include "properties/fuzz/steering.hpp"

namespace exactile {

constexpr int kCampaignSchema = 1;

struct TargetState {
  Result result;
  Corpus corpus;
  bool is_seeded = false;
};

struct CampaignState {
  double seconds = 0;  // over all its runs
  std::vector<TargetState> targets;
};

/// A campaign's whole state: results.json with the failures beside it, and campaign.json with the corpus.
/// Each file is replaced atomically, and neither needs the other to be of the same moment.
class CampaignFolder {
 public:
  /// Throws an InputError if the folder is in use, or holds anything but this job's shard.
  CampaignFolder(Path folder, const Run& run);
  CampaignFolder(const CampaignFolder&) = delete;
  CampaignFolder& operator=(const CampaignFolder&) = delete;
  ~CampaignFolder();

  /// The state of each target, and after those the results of any that this version no longer has.
  CampaignState load(const std::vector<FuzzTarget>& targets, std::uint64_t seed) const;

  void save_corpus(const CampaignState& state) const;

 private:
  std::string corpus_text(const CampaignState& state) const;

  Path folder_;
  const Run& run_;
  int lock_;
};

bool holds_campaign(const Path& folder);

}  // namespace exactile
