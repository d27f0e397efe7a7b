#include <fmt/core.h>

#include <algorithm>

#include "reports/sections.hpp"

// How hard the suite was tried, and what it was told to let go: campaigns, seeded faults and waivers.

namespace exactile::reports {
namespace {

constexpr std::size_t kMostCampaigns = 120;
constexpr std::size_t kMostFaults = 400;

View campaign_view(const Result* result) {
  const CampaignRecord campaign = result->campaign.value_or(CampaignRecord{});
  CoveragePoint end{};
  double last_gain = 0;
  for (const CoveragePoint& point : campaign.coverage) {
    if (point.features > end.features) last_gain = point.seconds;
    end = {std::max(end.seconds, point.seconds), 0, std::max(end.features, point.features)};
  }
  std::string curve;
  for (const CoveragePoint& point : campaign.coverage) {
    curve += fmt::format("L{:.1f} {:.1f}", percent(point.seconds, end.seconds),
                         100 - percent(point.features, end.features));
  }
  return {{"result", result_view(*result)},
          {"curve", curve},
          {"features", end.features},
          {"time", seconds_text(end.seconds)},
          {"last_gain", last_gain < end.seconds ? seconds_text(last_gain) : ""},
          {"corpus", campaign.corpus},
          {"never_reached", campaign.never_reached}};
}

SeededFaultRecord fault_of(const Result* result) {
  return result->seeded_fault.value_or(SeededFaultRecord{});
}

/// A fault that was caught only together with its correct twin, or too late, does not score.
View score_view(const std::string& name, const Results& faults) {
  const std::uint64_t caught = std::ranges::count(faults, Status::pass, &Result::status);
  return {{"name", name},
          {"caught", caught},
          {"total", faults.size()},
          {"share", percent(caught, faults.size())},
          {"complete", caught == faults.size()}};
}

}  // namespace

View campaigns_view(const Run& run) {
  Results results = results_where(run, [](const Result& r) { return r.campaign.has_value(); });
  std::ranges::stable_sort(results, {}, [](const Result* r) {
    return std::pair(rank_of(r->status), !has_unreached_features(*r));
  });
  if (results.empty()) return {};
  return {{"entries", views_of(results, campaign_view, kMostCampaigns)},
          {"more", left_out(results.size(), kMostCampaigns)}};
}

View faults_view(const Run& run) {
  const Results all =
      worst_first(results_where(run, [](const Result& r) { return r.seeded_fault.has_value(); }));
  const Results tried =
      results_where(run, [](const Result& r) { return r.seeded_fault && is_judged(r.status); });
  if (tried.empty()) return {};
  const std::uint64_t typical =
      std::ranges::count_if(tried, [](const Result* r) { return fault_of(r).typical_test_catches; });
  const auto row = [](const Result* result) -> View {
    const SeededFaultRecord fault = fault_of(result);
    return {{"result", result_view(*result)},
            {"fault_kind", fault.kind},
            {"tier", fault.tier},
            {"was_tried", is_judged(result->status)},
            {"caught_by", fault.caught_by},
            {"cases", fault.cases > 0 ? counted(fault.cases, "case") : ""},
            {"typical", fault.typical_test_catches}};
  };
  const auto tiers = group_by(tried, [](const Result* r) { return fault_of(r).tier; });
  const std::uint64_t not_tried =
      results_where(run, [](const Result& r) {
        return (r.seeded_fault || r.id.starts_with("fault/")) && !is_judged(r.status);
      }).size();
  return {{"score", score_view("", tried)},
          {"not_tried", unless_zero(not_tried)},
          {"typical_count", typical},
          {"typical_share", percent(typical, tried.size())},
          {"tiers", views_of(
                        tiers, [](const auto& tier) { return score_view(tier.first, tier.second); }, 12)},
          {"open", is_failure(all.front()->status)},
          {"rows", views_of(all, row, kMostFaults)},
          {"more", left_out(all.size(), kMostFaults)}};
}

View waivers_view(const Run& run) {
  std::map<std::string, std::uint64_t> uses;
  for (const Result& result : run.results) {
    for (const Finding& finding : result.findings) ++uses[finding.waiver];
  }
  const auto row = [&](const WaiverRecord& waiver) -> View {
    return {{"id", waiver.id},
            {"reason", waiver.reason},
            {"expires", waiver.expires},
            {"scope", waiver.scope},
            {"state", name_of(waiver.state)},
            {"uses", counted(uses[waiver.id], "finding")}};
  };
  return run.waivers.empty() ? View() : View{{"rows", views_of(run.waivers, row)}};
}

}  // namespace exactile::reports
