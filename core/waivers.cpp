#include "core/waivers.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/definition_file.hpp"
#include "core/numbers.hpp"
#include "core/patterns.hpp"

namespace exactile {
namespace {

constexpr std::uintmax_t kMaxWaiverBytes = 1 << 20;
constexpr int kMaxWaiverDots = 10'000;  // its reasons and ranges have some

// After these the subject was not examined further, so a waiver could hide other faults behind them.
constexpr auto kNeverWaived = spellings("crash", "timeout", "out-of-bounds", "unwritten", "position",
                                        "unknown-bits", "byte-order", "shifted", "finding-changed");
// These say nothing of which failure is meant.
constexpr auto kVagueCauses = spellings("unexplained", "mismatch");

std::string required_text(const toml::table& table, std::string_view key) {
  const std::string text = table[key].value_or(std::string());
  require(text.find_first_not_of(" \t\r\n") != std::string::npos, "it needs {} = \"...\"", key);
  return text;
}

Code code_of(std::string_view text) {
  const std::size_t start = std::min(text.find_first_not_of(' '), text.size());
  const std::optional<Code> code = parse_hex(text.substr(start, text.find_last_not_of(' ') + 1 - start));
  if (!code) throw InputError("'{:.40}' is not a code in 0x hex", text);
  return *code;
}

/// "0x10..0x1f", "0x10" or 0x10.
CodeRange range_of(const toml::node& node) {
  const std::string text =
      node.is_integer() ? fmt::format("{:#x}", node.value_or(std::int64_t{})) : node.value_or(std::string());
  const std::size_t dots = text.find("..");
  const CodeRange range{code_of(text.substr(0, dots)),
                        code_of(dots == std::string::npos ? text : text.substr(dots + 2))};
  require(range.first <= range.last, "the range {} runs backward", text);
  return range;
}

std::chrono::sys_days expiry_of(const toml::table& table) {
  std::optional<toml::date> date = table["expires"].value<toml::date>();
  if (const auto quoted = table["expires"].value<std::string>();
      quoted && quoted->size() == 10 && (*quoted)[4] == '-')
    date = parse_definition("date = " + *quoted)["date"].value<toml::date>();
  if (!date) throw InputError("it needs expires = YYYY-MM-DD");
  return std::chrono::year(date->year) / date->month / date->day;
}

std::string scope_of(const Waiver& waiver) {
  std::string scope = fmt::format("{} in {}", waiver.cause, waiver.check);
  for (const auto& range : waiver.inputs)
    scope += fmt::format("{} {:#x}..{:#x}", &range == waiver.inputs.data() ? ", for inputs" : " and",
                         range.first, range.last);
  if (waiver.output) scope += fmt::format(", giving {:#x}", *waiver.output);
  if (waiver.record.max_count) scope += fmt::format(", at most {} times", *waiver.record.max_count);
  return scope;
}

Waiver waiver_of(const toml::table& table, std::chrono::sys_days today) {
  constexpr auto kKeys =
      spellings("id", "reason", "expires", "check", "cause", "inputs", "output", "max_count");
  for (const auto& [key, value] : table)
    require(std::ranges::count(kKeys, key.str()) != 0, "unknown key '{}'; choose from {}", key.str(),
            fmt::join(kKeys, ", "));
  const std::chrono::year_month_day expiry = expiry_of(table);
  Waiver waiver{{required_text(table, "id"), required_text(table, "reason"),
                 fmt::format("{:04}-{:02}-{:02}", int{expiry.year()}, unsigned{expiry.month()},
                             unsigned{expiry.day()})},
                required_text(table, "check"),
                required_text(table, "cause")};
  if (const toml::array* inputs = table["inputs"].as_array()) {
    require(!inputs->empty(), "its list of inputs is empty");
    for (const toml::node& range : *inputs) waiver.inputs.push_back(range_of(range));
  } else if (const toml::node* range = table.get("inputs")) {
    waiver.inputs = {range_of(*range)};
  }
  if (const toml::node* output = table.get("output")) {
    const CodeRange range = range_of(*output);
    require(range.first == range.last, "output is one code, not a range");
    waiver.output = range.first;
  }
  if (table.contains("max_count")) {
    waiver.record.max_count = table["max_count"].value<std::uint64_t>();
    require(waiver.record.max_count > 0U, "max_count must be a whole number above 0");
  }
  const auto is_cause = [&](std::string_view cause) { return same_name(cause, waiver.cause); };
  require(std::ranges::none_of(kNeverWaived, is_cause),
          "{} cannot be waived, because other faults may lie behind it", waiver.cause);
  require(std::ranges::none_of(kVagueCauses, is_cause) || !waiver.inputs.empty() || waiver.record.max_count,
          "it is too broad: {} needs inputs or max_count", waiver.cause);
  require(waiver.check.find_first_not_of("*/?") != std::string::npos,
          "it is too broad: check must name something");
  waiver.record.scope = scope_of(waiver);
  if (std::chrono::sys_days(expiry) < today) waiver.record.state = WaiverState::expired;
  return waiver;
}

/// Whether the waiver covers this finding, which `apply_waivers` may then mark.
bool takes(const Waiver& waiver, const Result& result, const Finding& finding) {
  if (finding.count > waiver.record.max_count.value_or(finding.count)) return false;
  if (finding.codes) return finding.waiver == waiver.record.id;
  return waiver.inputs.empty() && !waiver.output && waiver.is_for(result.id, finding.cause);
}

}  // namespace

bool Waiver::is_for(const std::string& id, const std::string& finding_cause) const {
  return record.state != WaiverState::expired && same_name(cause, finding_cause) && selects(check, id);
}

bool Waiver::covers(Code input, Code actual) const {
  return output.value_or(actual) == actual &&
         (inputs.empty() ||
          std::ranges::any_of(inputs, [&](const CodeRange& range) { return range.contains(input); }));
}

Waivers parse_waivers(std::string_view toml, std::chrono::sys_days today) {
  const toml::table file = parse_definition(toml, kMaxWaiverDots);
  for (const auto& [key, value] : file)
    require(key == "schema" || key == "waiver", "unknown key '{}'; each waiver starts with [[waiver]]",
            key.str());
  require(!file.contains("schema") || file["schema"] == kWaiversSchema, "this version reads only schema {}",
          kWaiversSchema);
  Waivers waivers;
  if (!file.contains("waiver")) return waivers;
  require(file["waiver"].is_array_of_tables(), "each waiver starts with [[waiver]]");
  std::set<std::string> ids;
  for (const toml::node& node : *file["waiver"].as_array()) {
    waivers.push_back(reading(fmt::format("the waiver at line {}", node.source().begin.line),
                              [&] { return waiver_of(*node.as_table(), today); }));
    require(ids.insert(waivers.back().record.id).second, "two waivers have the id '{}'",
            waivers.back().record.id);
  }
  return waivers;
}

Waivers read_waivers(const Path& path) {
  const std::string text = read_text(path, kMaxWaiverBytes);
  const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  return reading(path.string(), [&] { return parse_waivers(text, today); });
}

void apply_waivers(const Waivers& waivers, Run& run) {
  for (const Waiver& waiver : waivers) run.waivers.push_back(waiver.record);
  const auto records = std::span(run.waivers).last(waivers.size());
  for (Result& result : run.results) {
    if (!is_failure(result.status)) continue;
    for (Finding& finding : result.findings) {
      const auto waiver =
          std::ranges::find_if(waivers, [&](const Waiver& w) { return takes(w, result, finding); });
      finding.waiver = waiver == waivers.end() ? "" : waiver->record.id;
      if (waiver != waivers.end()) records[waiver - waivers.begin()].state = WaiverState::used;
    }
    if (!result.findings.empty() &&
        std::ranges::none_of(result.findings, &std::string::empty, &Finding::waiver))
      result.status = Status::waived;
  }
}

}  // namespace exactile
