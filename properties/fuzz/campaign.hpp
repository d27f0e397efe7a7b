#pragma once

#include <atomic>

#include "core/files.hpp"
#include "properties/fuzz/target.hpp"

namespace exactile {

struct CampaignStatus {
  double seconds;  // of this run
  std::uint64_t cases;
  double cases_a_second;
  std::uint64_t features;
  std::uint64_t findings;
};

struct CampaignOptions {
  Path folder;
  double seconds = 60;
  std::optional<std::uint64_t> cases;  // stop after this many, if that comes first
  std::uint64_t seed = 1;
  int workers = 1;
  double timeout = 60;  // for one case
  const std::atomic<bool>* interrupted = nullptr;

  /// Must write results.json and the replay files to the folder, or throw.
  std::function<void(const Run&)> save;
  /// Called once for each distinct finding, after it is safely in the folder.
  std::function<void(const Result&, const Finding&)> on_finding;
  std::function<void(const CampaignStatus&)> on_status;
};

/// Starts the campaign in the folder, or resumes it. `run` gives the label, the job and the shard; it comes
/// back with the results of all the campaign's runs, and saved.
Run run_campaign(const std::vector<FuzzTarget>& targets, Run run, const CampaignOptions& options);

}  // namespace exactile
