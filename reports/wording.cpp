#include "reports/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/results_file.hpp"
#include "core/shell_command.hpp"

namespace exactile::reports {

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string bytes_text(std::uint64_t bytes) {
  return bytes < 10'240 ? grouped(bytes) + " B"
                        : fmt::format("{:.1f} KiB", static_cast<double>(bytes) / 1024);
}

std::string seconds_text(double seconds) {
  if (seconds < 1) return fmt::format("{:.3g} ms", 1000 * seconds);
  return seconds < 600 ? fmt::format("{:.3g} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

std::string shortened(const std::string& text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (text[bytes] & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes) + "…";
}

std::string capitalised(std::string text) {
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string abridged(const std::vector<std::string>& items, std::size_t most) {
  const bool has_commas = std::ranges::any_of(
      items, [](const std::string& item) { return item.find(", ") != std::string::npos; });
  const char* separator = has_commas ? "; " : ", ";
  if (items.size() <= most) return joined(items, separator);
  return fmt::format("{} and {} more", fmt::join(items.data(), items.data() + most, separator),
                     grouped(items.size() - most));
}

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  return parts;
}

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/-_.@").find(c) != std::string_view::npos;
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string family_of(const Result& result) { return result.id.substr(0, result.id.find('/')); }

std::string family_noun(const std::string& family) {
  static const std::map<std::string_view, const char*> kNouns = {
      {"convert", "conversion"}, {"law", "law"},
      {"proof", "proof"},        {"model", "modelled path"},
      {"recorded", "recording"}, {"fuzz", "fuzz target"},
      {"fault", "seeded fault"}};
  return kNouns.contains(family) ? kNouns.at(family) : family + " check";
}

std::string family_title(const std::string& family) { return capitalised(family_noun(family)) + "s"; }

std::string pair_of(const Result& result) {
  if (!result.id.starts_with("convert/")) return "";
  const std::vector<std::string> parts = split(result.id, "/");
  const auto name = [&](std::size_t i) { return parts[i].substr(0, parts[i].find_first_of("@:")); };
  return parts.size() < 3 || name(1).empty() || name(2).empty() ? "" : name(1) + "/" + name(2);
}

bool is_judged(Status status) {
  return status != Status::not_run && status != Status::unsupported && status != Status::unknown;
}

bool has_unreached_features(const Result& result) {
  return result.campaign && !result.campaign->never_reached.empty();
}

int rank_of(Status status) {
  using enum Status;
  constexpr std::array kOrder = {fail, crash,       timeout, unknown, waived, expected_finding,
                                 pass, unsupported, not_run};
  return static_cast<int>(std::ranges::find(kOrder, status) - kOrder.begin());
}

std::string status_words(Status status) {
  std::string words = name_of(status);
  std::ranges::replace(words, '-', ' ');
  return words;
}

std::string evidence_word(const Result& result) {
  if (!is_judged(result.status)) return "";
  const bool is_refuted = result.evidence.kind == EvidenceKind::proved && result.status != Status::pass;
  return is_refuted ? "refuted" : name_of(result.evidence.kind);
}

std::string extent_of(const Result& result) {
  const Evidence& evidence = result.evidence;
  if (evidence.cases == 0 && !is_judged(result.status)) return "";
  const char* unit = evidence.kind == EvidenceKind::exhaustive ? "input" : "case";
  std::string text = counted(evidence.cases, evidence.kind == EvidenceKind::proved ? "obligation" : unit);
  if (evidence.unspecified > 0) text += fmt::format(", {} not judged", grouped(evidence.unspecified));
  return text;
}

std::string detail_of(const Result& result, const std::string& name) {
  return result.details.contains(name) ? result.details.at(name) : "";
}

Facts witness_of(const Finding& finding) {
  Facts facts;
  for (const auto& [name, value] : finding.witness) facts.emplace_back(name, value);
  return facts;
}

std::string replay_command(const Finding& finding) {
  const std::string path = replay_path(finding);
  return path.empty() ? ""
                      : shell_command({"exactile", "replay", path.starts_with('-') ? "./" + path : path});
}

View status_view(Status status) { return {{"code", name_of(status)}, {"words", status_words(status)}}; }

View result_view(const Result& result) {
  return {{"id", result.id},
          {"link", "#results?id=" + url_encoded(result.id)},
          {"status", status_view(result.status)},
          {"subject", result.subject},
          {"description", result.description},
          {"kind", evidence_word(result)},
          {"extent", extent_of(result)},
          {"tolerance", result.evidence.tolerance},
          {"unverified", result.evidence.unverified}};
}

Views facts_view(const Facts& facts) {
  return views_of(facts, [](const auto& fact) { return View{{"name", fact.first}, {"value", fact.second}}; });
}

Results worst_first(Results results) {
  std::ranges::stable_sort(results, {}, [](const Result* result) { return rank_of(result->status); });
  return results;
}

}  // namespace exactile::reports
