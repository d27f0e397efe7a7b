#include <fmt/core.h>

#include <functional>
#include <unordered_map>

#include "reports/sections.hpp"

namespace exactile::reports {
namespace {

/// Most texts recur, so the rows hold numbers, and each text is written once.
class Strings {
 public:
  std::size_t number_of(const std::string& text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, numbers_.size());
    if (is_new) append(text);
    return entry->second;
  }
  const std::string& json() const { return json_; }

 private:
  /// A JSON string that cannot end the script element that holds it.
  void append(const std::string& text) {
    json_ += json_.empty() ? "\"" : ",\"";
    for (const char c : text) {
      if (static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\' || c == '<' || c == '>') {
        json_ += fmt::format("\\u{:04x}", c);
      } else {
        json_ += c;
      }
    }
    json_ += '"';
  }

  std::unordered_map<std::string, std::size_t> numbers_;
  std::string json_;
};

std::string evidence_text(const Result& result) {
  std::vector<std::string> parts = {evidence_word(result), extent_of(result), result.evidence.tolerance};
  std::erase(parts, "");
  return joined(parts, ", ");
}

/// What a row shows when it is opened.
void for_each_fact(const Result& result,
                   const std::function<void(const std::string&, const std::string&)>& fact) {
  const Evidence& evidence = result.evidence;
  fact("requirement", result.description);
  fact("source", result.source);
  fact("subject", result.subject);
  fact("seed", evidence.seed ? std::to_string(*evidence.seed) : "");
  fact("tolerance", evidence.tolerance);
  fact("unverified", joined(evidence.unverified, "\n"));
  fact("assumed", joined(evidence.assumptions, "\n"));
  for (const auto& [name, value] : result.details) fact(name, value);
  for (const Finding& finding : result.findings) {
    fact("finding", fmt::format("{}: {}", finding.cause, finding.message));
    for (const auto& [name, value] : finding.witness) fact(name, value);
    fact("waived by", finding.waiver);
    fact("replay", replay_command(finding));
  }
  fact("time", result.seconds > 0 ? seconds_text(result.seconds) : "");
}

}  // namespace

View browser_view(const Run& run, const Anchors& anchors) {
  const Results results = worst_first(results_where(run, [](const Result&) { return true; }));
  Strings strings;
  std::string rows;
  for (const Result* result : results) {
    // In the order in which script.js reads them.
    const std::array<std::string, 6> columns = {
        result->id,
        name_of(result->status),
        is_judged(result->status) ? name_of(result->evidence.kind) : "",
        evidence_text(*result),
        pair_of(*result),
        anchors.contains(result) ? anchors.at(result) : ""};
    rows += rows.empty() ? "[" : ",[";
    const auto add = [&](const std::string& text) { rows += std::to_string(strings.number_of(text)) + ","; };
    for (const std::string& text : columns) add(text);
    for_each_fact(*result, [&](const std::string& name, const std::string& value) {
      if (value.empty()) return;
      add(name);
      add(value);
    });
    rows.back() = ']';
  }
  const auto family = [](const auto& group) {
    return View{{"value", group.first}, {"name", family_title(group.first)}};
  };
  return {
      {"json", fmt::format(R"({{"strings":[{}],"rows":[{}]}})", strings.json(), rows)},
      {"families", views_of(group_by(results, [](const Result* r) { return family_of(*r); }), family, 100)}};
}

}  // namespace exactile::reports
