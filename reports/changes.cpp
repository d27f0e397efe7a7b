#include <fmt/core.h>

#include "reports/sections.hpp"

namespace exactile::reports {

View changes_view(const Comparison& comparison) {
  constexpr std::size_t kMostRows = 100;
  constexpr std::size_t kMostInSummary = 5;
  constexpr std::array kLooks = {"fail", "unknown", "waived", "pass", "fail", "pass"};
  const auto row = [](const Change* change) -> View {
    return {{"id", change->id},
            {"link", change->after ? "#results?id=" + url_encoded(change->id) : ""},
            {"before", change->before ? status_view(*change->before) : View()},
            {"after", change->after ? status_view(*change->after) : View()},
            {"note", shortened(change->note, 400)}};
  };
  Views groups;
  for (const ChangeKind kind : all_of_enum<ChangeKind>()) {
    std::vector<const Change*> changes;
    std::string rest;
    for (const Change& change : comparison.changes) {
      if (change.kind != kind) continue;
      changes.push_back(&change);
      if (changes.size() > kMostRows) rest += change.id + "\n";
    }
    const bool is_news = kind < ChangeKind::still_failing;
    groups.push_back({{"title", name_of(kind)},
                      {"anchor", fmt::format("change-{}", groups.size() + 1)},
                      {"look", kLooks.at(groups.size())},
                      {"count", changes.size()},
                      {"open", is_news},
                      {"printed", kind != ChangeKind::newly_covered},
                      {"rows", views_of(changes, row, kMostRows)},
                      {"more", left_out(changes.size(), kMostRows)},
                      {"rest", rest},
                      {"first_rows", views_of(changes, row, is_news ? kMostInSummary : 0)}});
  }
  return {{"baseline", comparison.baseline.empty() ? "the baseline" : comparison.baseline},
          {"origin", comparison.baseline_origin},
          {"outcome", comparison.outcome()},
          {"look", std::array{"pass", "fail", "unknown"}.at(comparison.exit_status())},
          {"any", !comparison.changes.empty()},
          {"groups", groups}};
}

}  // namespace exactile::reports
