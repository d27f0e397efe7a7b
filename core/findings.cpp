#include "core/findings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace exactile {

bool has_cause(std::span<const Finding> findings, std::string_view cause) {
  return std::ranges::any_of(findings, [&](const Finding& finding) { return finding.cause == cause; });
}

void limit_ranges(Finding& finding) {
  if (finding.ranges.size() <= kMaxRanges) return;
  finding.ranges.resize(kMaxRanges);
  finding.has_more_ranges = true;
}

bool comes_before(const Finding& a, const Finding& b) {
  return std::tie(b.count, a.cause) < std::tie(a.count, b.cause);
}

Code magnitude_of(const Format& format, Code code) {
  if ((code & format.sign_bit()) == 0) return code;
  return format.is_integer() ? (0 - code) & format.mask() : code & format.magnitude_mask();
}

void summarise(Result& result) {
  std::vector<std::string> behaviours;
  bool is_whole_story = true;
  for (const Finding& finding : result.findings) {
    // The rest of a message is its example.
    const std::string& message = finding.message;
    std::string behaviour = message.substr(0, std::min(message.find(": 0x"), message.find(", in a call of")));
    if (std::ranges::count(behaviours, behaviour) == 0) behaviours.push_back(std::move(behaviour));
    is_whole_story =
        is_whole_story && finding.codes && finding.cause != "unexplained" && finding.cause != "wrong-format";
  }
  if (behaviours.empty()) return;
  if (is_whole_story)
    behaviours.emplace_back(result.evidence.kind == EvidenceKind::exhaustive
                                ? "otherwise conforms"
                                : "otherwise conforms on these inputs");
  result.details["summary"] = fmt::format("{}", fmt::join(behaviours, "; "));
}

}  // namespace exactile
