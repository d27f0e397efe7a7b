#include "reports/tally.hpp"

#include <algorithm>

namespace exactile::reports {

Tally::Tally(const Run& run, Texts (*texts_of)(const Result&)) {
  std::map<std::string, std::uint64_t> counts;
  for (const Result& result : run.results) {
    bool has_any = false;
    for (const std::string& text : texts_of(result)) {
      if (text.empty()) continue;
      ++counts[text];
      has_any = true;
    }
    results_ += has_any ? 1 : 0;
  }
  std::multimap<std::uint64_t, std::string, std::greater<>> by_count;
  for (const auto& [text, count] : counts) by_count.emplace(count, text);
  for (const auto& [count, text] : by_count) {
    counts_.push_back(count);
    texts_.push_back(text);
  }
}

View Tally::view() const {
  constexpr std::size_t kMostNotes = 100;
  if (texts_.empty()) return {};
  Views notes;
  for (std::size_t i = 0; i < std::min(texts_.size(), kMostNotes); ++i)
    notes.push_back({{"text", texts_[i]}, {"count", counted(counts_[i], "result")}});
  return {{"notes", notes},
          {"distinct", counted(texts_.size(), "note")},
          {"more", left_out(texts_.size(), kMostNotes)}};
}

Texts tolerance_of(const Result& result) { return {result.evidence.tolerance}; }
Texts unverified_of(const Result& result) { return result.evidence.unverified; }

Texts assumptions_of(const Result& result) {
  return result.evidence.kind == EvidenceKind::proved ? Texts{} : result.evidence.assumptions;
}

std::uint64_t count_of(const Run& run, Status status) {
  return std::ranges::count(run.results, status, &Result::status);
}

}  // namespace exactile::reports
