#include "core/result_text.hpp"

#include <fmt/format.h>

#include <cctype>

#include "core/files.hpp"
#include "core/findings.hpp"
#include "core/results_file.hpp"

namespace exactile {
namespace {

std::string finding_text(const Finding& finding, const std::string& folder) {
  std::string text = fmt::format("  {}: {}\n", finding.cause, finding.message);
  const auto add_field = [&](std::string_view name, const std::string& value) {
    text += fmt::format("    {:<11} {}\n", name, value);
  };
  for (const auto& [name, value] : finding.witness) add_field(name, value);
  std::vector<std::string> ranges;
  for (const auto& [first, last] : finding.ranges)
    ranges.push_back(first == last ? first : fmt::format("{}..{}", first, last));
  if (ranges.size() > 6) {
    ranges.resize(6);
    ranges.emplace_back("...");
  }
  if (!ranges.empty()) add_field("inputs", fmt::format("{} in {}", finding.count, fmt::join(ranges, ", ")));
  if (!finding.waiver.empty()) add_field("waived by", finding.waiver);
  if (!finding.replay.empty() && !folder.empty())
    add_field("replay", (Path(folder) / replay_path(finding)).string());
  return text;
}

}  // namespace

std::string result_text(const Result& result, const std::string& folder) {
  std::string status = name_of(result.status);
  for (char& c : status) c = static_cast<char>(std::toupper(c));
  const Evidence& evidence = result.evidence;
  std::string text =
      fmt::format("{} {} ({}, {} {}{}{})\n", status, result.id, name_of(evidence.kind), evidence.cases,
                  evidence.kind == EvidenceKind::proved ? "obligations" : "cases",
                  evidence.unspecified > 0 ? fmt::format(", {} unspecified", evidence.unspecified) : "",
                  evidence.tolerance.empty() ? "" : ", " + evidence.tolerance);
  if (result.details.contains("summary")) text += fmt::format("  {}\n", result.details.at("summary"));
  for (const Finding& finding : result.findings) text += finding_text(finding, folder);
  for (const std::string& gap : evidence.unverified) text += fmt::format("  {}\n", gap);
  for (const char* key : {"matches profiles", kTolerated, "statistical test", kSweptPart}) {
    if (result.details.contains(key)) text += fmt::format("  {}: {}\n", key, result.details.at(key));
  }
  for (const char* key : {"unknown", "note"}) {
    if (result.details.contains(key)) text += fmt::format("  {}\n", result.details.at(key));
  }
  return text;
}

}  // namespace exactile
