#include <fmt/core.h>

#include <algorithm>

#include "reports/sections.hpp"

namespace exactile::reports {
namespace {

// Past these, a finding is a few lines of plain text, so that the page stays quick.
constexpr std::size_t kMostCards = 120;
constexpr std::size_t kMostCardsOfACause = 12;
constexpr std::size_t kMostRanges = 8;
constexpr std::size_t kMostCauseLines = 4;

/// A finding, or a result that went wrong without one.
struct Item {
  const Result* result;
  const Finding* finding;

  /// `fail`, `unknown`, `waived` or `expected_finding`.
  Status standing() const {
    if (finding != nullptr && !finding->waiver.empty()) return Status::waived;
    return is_failure(result->status) ? Status::fail : result->status;
  }
  std::string cause() const {
    if (finding != nullptr) return finding->cause;
    return result->status == Status::unknown ? "undecided" : "no cause given";
  }
  std::string message() const {
    if (finding != nullptr) return finding->message;
    for (const char* name : {"unknown", "note"}) {
      if (result->details.contains(name)) return result->details.at(name);
    }
    return result->status == Status::unknown ? "No case was judged." : "The result names no cause.";
  }
};

std::vector<Item> items_of(const Run& run) {
  std::vector<Item> items;
  for (const Result& result : run.results) {
    if (rank_of(result.status) >= rank_of(Status::pass)) continue;
    for (const Finding& finding : result.findings) items.push_back({&result, &finding});
    if (result.findings.empty()) items.push_back({&result, nullptr});
  }
  return items;
}

View finding_view(const Finding& finding, const Run& run) {
  const auto range_text = [](const InputRange& range) {
    return range.first == range.last ? range.first : fmt::format("{} to {}", range.first, range.last);
  };
  const auto waiver = std::ranges::find(run.waivers, finding.waiver, &WaiverRecord::id);
  return {{"count", finding.count > 1 ? View(finding.count) : View()},
          {"pictures", witness_pictures(finding)},
          {"ranges", views_of(finding.ranges, range_text, kMostRanges)},
          {"ranges_were_cut", finding.has_more_ranges},
          {"more_ranges", left_out(finding.ranges.size(), kMostRanges)},
          {"command", replay_command(finding)},
          {"waiver", finding.waiver},
          {"reason", waiver == run.waivers.end() ? "" : waiver->reason}};
}

std::string plain_text(const Item& item) {
  std::string text = fmt::format("{}\n    {}\n", item.result->id, item.message());
  const std::string command = item.finding != nullptr ? replay_command(*item.finding) : "";
  return command.empty() ? text : fmt::format("{}    {}\n", text, command);
}

std::uint64_t results_among(const std::vector<Item>& items) {
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < items.size(); ++i)
    count += i == 0 || items[i].result != items[i - 1].result ? 1 : 0;
  return count;
}

}  // namespace

FindingsSection findings_section(const Run& run) {
  const std::vector<Item> all = items_of(run);
  auto groups =
      group_by(all, [](const Item& item) { return std::pair(rank_of(item.standing()), item.cause()); });
  std::ranges::stable_sort(groups, {},
                           [](const auto& g) { return std::pair(g.first.first, -std::ssize(g.second)); });

  FindingsSection section;
  Views causes;
  Views documented;
  Views lines;
  std::size_t cards_drawn = 0;

  // Every cause gets a card before any gets a second.
  const std::size_t share =
      std::clamp<std::size_t>(kMostCards / std::max<std::size_t>(groups.size(), 1), 1, kMostCardsOfACause);
  for (const auto& [key, items] : groups) {
    const Status standing = items.front().standing();
    const bool matters = standing != Status::expected_finding;
    Views cards;
    std::string rest;
    for (const Item& item : items) {
      if (cards.size() == share || cards_drawn == kMostCards) {
        rest += plain_text(item);
        continue;
      }
      const std::string anchor = fmt::format("finding-{}", ++cards_drawn);
      section.anchors.emplace(item.result, anchor);
      cards.push_back({{"anchor", anchor},
                       {"open", matters && cards.empty()},
                       {"result", result_view(*item.result)},
                       {"message", item.message()},
                       {"matches", detail_of(*item.result, "matches profiles")},
                       {"documented", detail_of(*item.result, "documented finding")},
                       {"finding", item.finding != nullptr ? finding_view(*item.finding, run) : View()}});
    }
    const View heading = {{"anchor", fmt::format("cause-{}", causes.size() + documented.size() + 1)},
                          {"cause", key.second},
                          {"status", status_view(standing)},
                          {"results", counted(results_among(items), "result")},
                          {"other_results", unless_zero(results_among(items) - 1)},
                          {"first_id", items.front().result->id},
                          {"first_message", shortened(items.front().message(), 300)}};
    // The first screen turns to the documented faults only if there are no others.
    if ((matters || causes.empty()) && lines.size() < kMostCauseLines) lines.push_back(heading);
    (matters ? causes : documented)
        .push_back({{"heading", heading},
                    {"matters", matters},
                    {"cards", cards},
                    {"rest", rest},
                    {"rest_count", items.size() - cards.size()}});
  }
  if (groups.empty()) return section;
  section.summary = {{"title", causes.empty() ? "Documented faults in outside code" : "Findings that matter"},
                     {"lines", lines},
                     {"more", left_out((causes.empty() ? documented : causes).size(), kMostCauseLines)}};
  section.view = {
      {"causes", causes}, {"documented_causes", documented}, {"total", counted(all.size(), "finding")}};
  return section;
}

}  // namespace exactile::reports
