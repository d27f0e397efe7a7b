#include "core/merge.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/findings.hpp"
#include "core/numbers.hpp"

namespace exactile {
namespace {

template <class Items>
void add_new(Items& items, const Items& more) {
  for (const auto& item : more) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
  }
}

void merge_finding(Finding& all, Finding part) {
  if (all.codes && part.codes) {
    const Format from = find_format(all.codes->from);
    if (!all.ranges.empty() && !part.ranges.empty() && !all.has_more_ranges) {
      const Code next = parse_hex(part.ranges.front().first).value_or(0);
      if (parse_hex(all.ranges.back().last) == next - 1 && next != from.sign_bit()) {
        all.ranges.back().last = part.ranges.front().last;
        part.ranges.erase(part.ranges.begin());
      }
    }
    if (magnitude_of(from, part.codes->input) < magnitude_of(from, all.codes->input))
      std::tie(all.message, all.witness, all.replay, all.codes) =
          std::tie(part.message, part.witness, part.replay, part.codes);
  } else if (!part.replay.empty() && part.replay.size() < all.replay.size()) {
    std::tie(all.message, all.witness, all.replay) = std::tie(part.message, part.witness, part.replay);
  }
  all.count += part.count;
  all.ranges.insert(all.ranges.end(), part.ranges.begin(), part.ranges.end());
  all.has_more_ranges = all.has_more_ranges || part.has_more_ranges;
  limit_ranges(all);
  std::map<std::pair<bool, int>, std::uint64_t> binades;
  for (const Finding* finding : {&all, &part}) {
    for (const auto [negative, binade, count] : finding->binades) binades[{negative, binade}] += count;
  }
  all.binades.clear();
  for (const auto& [binade, count] : binades) all.binades.push_back({binade.first, binade.second, count});
}

/// Shards run side by side, so at each moment their cases add up. Their features overlap, and the most is
/// shown.
void merge_campaign(CampaignRecord& all, const CampaignRecord& part) {
  std::set<double> times;
  for (const CampaignRecord* record : {&std::as_const(all), &part}) {
    for (const CoveragePoint& point : record->coverage) times.insert(point.seconds);
  }
  const auto at = [](const CampaignRecord& record, double seconds) {
    const auto later = std::ranges::upper_bound(record.coverage, seconds, {}, &CoveragePoint::seconds);
    return later == record.coverage.begin() ? CoveragePoint{} : later[-1];
  };
  std::vector<CoveragePoint> coverage;
  constexpr std::size_t kMostPoints = 256;
  std::size_t left = times.size();
  for (const double seconds : times) {
    const CoveragePoint a = at(all, seconds);
    const CoveragePoint b = at(part, seconds);
    if (--left % (times.size() / kMostPoints + 1) == 0)
      coverage.push_back({seconds, a.cases + b.cases, std::max(a.features, b.features)});
  }
  all.coverage = std::move(coverage);
  all.corpus += part.corpus;
  std::erase_if(all.never_reached,
                [&](const std::string& name) { return std::ranges::count(part.never_reached, name) == 0; });
}

int gravity(Status status) {
  using enum Status;
  constexpr std::array kOrder = {not_run, unsupported, pass,  expected_finding, waived,
                                 unknown, fail,        crash, timeout};
  return static_cast<int>(std::ranges::find(kOrder, status) - kOrder.begin());
}

void merge_result(Result& all, Result part) {
  all.status = std::ranges::max(all.status, part.status, {}, gravity);
  all.evidence.cases += part.evidence.cases;
  all.evidence.unspecified += part.evidence.unspecified;
  add_new(all.evidence.unverified, part.evidence.unverified);
  all.seconds += part.seconds;
  const auto tolerated = [](Result& r) {
    return parse_number<std::uint64_t>(r.details[kTolerated]).value_or(0);
  };
  if (all.details.contains(kTolerated))
    all.details[kTolerated] = part.details[kTolerated] = std::to_string(tolerated(all) + tolerated(part));
  if (part.details.contains(kSweptPart) && all.details.contains(kSweptPart))
    part.details[kSweptPart] = all.details[kSweptPart];
  // A detail that the shards differ on is true of none but its own.
  std::erase_if(all.details, [&](const auto& detail) { return part.details[detail.first] != detail.second; });
  for (Finding& finding : part.findings) {
    const auto same = std::ranges::find_if(all.findings, [&](const Finding& f) {
      return f.cause == finding.cause && f.waiver == finding.waiver;
    });
    same == all.findings.end() ? all.findings.push_back(std::move(finding))
                               : merge_finding(*same, std::move(finding));
  }
  std::ranges::stable_sort(all.findings, comes_before);
  if (all.campaign && part.campaign) merge_campaign(*all.campaign, *part.campaign);
}

void require_each_shard_once(const std::vector<Run>& shards) {
  const std::int64_t count = shards.front().shard.count;
  std::int64_t due = 0;
  for (const Run& run : shards) {
    require(run.shard.index >= due, "shard {}/{} of '{}' is doubled", run.shard.index, count, run.label);
    if (run.shard.index != due) break;
    ++due;
  }
  require(due == count, "shard {}/{} of '{}' is missing; {} of its {} shards were given", due, count,
          shards.front().label, shards.size(), count);
}

void merge_header(Run& all, const Run& part) {
  const auto join = [](auto& values, const auto& more) {
    for (const auto& [key, value] : more) {
      std::string& joined = values[key];
      if (("\n" + joined + "\n").find("\n" + value + "\n") == std::string::npos)
        joined += (joined.empty() ? "" : "\n") + value;
    }
  };
  join(all.meta, part.meta);
  join(all.environment, part.environment);
  join(all.input_hashes, part.input_hashes);
  for (const WaiverRecord& waiver : part.waivers) {
    const auto same = std::ranges::find_if(
        all.waivers, [&](const WaiverRecord& w) { return w.id == waiver.id && w.scope == waiver.scope; });
    same == all.waivers.end() ? all.waivers.push_back(waiver)
                              : void(same->state = std::min(same->state, waiver.state));
  }
}

/// Each shard may be within a waiver's `max_count` where their sum is not.
void withdraw_if_exceeded(WaiverRecord& waiver, std::vector<Result>& results) {
  if (!waiver.max_count || waiver.state != WaiverState::used) return;
  waiver.state = WaiverState::stale;
  for (Result& result : results) {
    for (Finding& finding : result.findings) {
      if (finding.waiver != waiver.id) continue;
      if (finding.count <= *waiver.max_count) {
        waiver.state = WaiverState::used;
        continue;
      }
      finding.waiver.clear();
      if (result.status == Status::waived) result.status = Status::fail;
    }
  }
}

Run merge_shards(std::vector<Run> shards) {
  std::ranges::stable_sort(shards, {}, [](const Run& run) { return run.shard.index; });
  require_each_shard_once(shards);
  Run all{.label = shards.front().label};
  std::map<std::string, std::size_t> places;
  for (Run& shard : shards) {
    merge_header(all, shard);
    for (Result& result : shard.results) {
      const auto [place, is_new] = places.emplace(result.id, all.results.size());
      is_new ? all.results.push_back(std::move(result))
             : merge_result(all.results[place->second], std::move(result));
    }
  }
  for (Result& result : all.results) {
    if (result.details.erase(kSweptPart) != 0 && result.evidence.cases == std::uint64_t{1} << 32) {
      result.evidence.kind = EvidenceKind::exhaustive;
      result.evidence.seed.reset();
    }
    if (result.id.starts_with("convert/")) summarise(result);
  }
  for (WaiverRecord& waiver : all.waivers) withdraw_if_exceeded(waiver, all.results);
  return all;
}

}  // namespace

Run merge_runs(std::vector<Run> runs) {
  require(!runs.empty(), "there are no runs to merge");
  std::vector<Run> wholes;
  std::map<std::pair<std::string, std::int64_t>, std::vector<Run>> jobs;
  for (Run& run : runs)
    (run.shard.count > 1 ? jobs[{run.job, run.shard.count}] : wholes).push_back(std::move(run));
  for (auto& [job, shards] : jobs) wholes.push_back(merge_shards(std::move(shards)));
  if (wholes.size() == 1) return std::move(wholes.front());

  Run all;
  std::vector<std::string> labels;
  for (Run& run : wholes) {
    add_new(labels, {run.label});
    merge_header(all, run);
    std::ranges::move(run.results, std::back_inserter(all.results));
  }
  // What one run left out, another may have run.
  std::set<std::string> seen;
  for (const Result& result : all.results) {
    if (result.status != Status::not_run) seen.insert(result.id);
  }
  std::erase_if(all.results,
                [&](const Result& r) { return r.status == Status::not_run && !seen.insert(r.id).second; });
  all.label = fmt::format("{}", fmt::join(labels, ", "));
  return all;
}

std::string build_of(const Run& run) {
  std::set<std::string> parts;
  for (const auto& [file, hash] : run.input_hashes) parts.insert(hash);
  for (const char* key : {"exactile", "commit"}) {
    if (run.environment.contains(key)) parts.insert(run.environment.at(key));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace exactile
