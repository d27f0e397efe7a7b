#include "core/results_file.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <nlohmann/json.hpp>

namespace exactile {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
void put_unless_empty(Json& object, const char* key, const Value& value) {
  if (!value.empty()) object[key] = value;
}

Json finding_json(const Finding& finding) {
  Json json = {{"cause", finding.cause}, {"message", finding.message}, {"count", finding.count}};
  for (const auto& [first, last] : finding.ranges)
    json["ranges"].push_back({{"first", first}, {"last", last}});
  for (const auto& [name, value] : finding.witness) json["witness"][name] = value;
  if (!finding.replay.empty()) json["replay"] = replay_path(finding);
  return json;
}

Json result_json(const Result& result) {
  const Evidence& evidence = result.evidence;
  Json json = {
      {"id", result.id},
      {"status", name_of(result.status)},
      {"evidence",
       {{"kind", name_of(evidence.kind)}, {"cases", evidence.cases}, {"unspecified", evidence.unspecified}}},
      {"findings", Json::array()}};
  if (evidence.seed) json["evidence"]["seed"] = *evidence.seed;
  put_unless_empty(json["evidence"], "assumptions", evidence.assumptions);
  for (const Finding& finding : result.findings) json["findings"].push_back(finding_json(finding));
  put_unless_empty(json, "subject", result.subject);
  put_unless_empty(json, "description", result.description);
  put_unless_empty(json, "details", result.details);
  if (result.seconds > 0) json["seconds"] = std::round(result.seconds * 1e4) / 1e4;
  return json;
}

// Labels and file names are the user's, and need not be UTF-8.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::string results_json(const Run& run) {
  std::string text = dump({{"schema", kResultsSchema},
                           {"verdict", name_of(verdict_of(run.results))},
                           {"label", run.label},
                           {"meta", run.meta},
                           {"environment", run.environment}});
  // One result a line keeps the file small and its diffs readable.
  text.back() = ',';
  text += "\"results\":[";
  for (const Result& result : run.results) {
    text += &result == run.results.data() ? "\n" : ",\n";
    text += dump(result_json(result));
  }
  return text + "\n]}\n";
}

std::string replay_path(const Finding& finding) {
  return fmt::format("failures/{:016x}.json", XXH3_64bits(finding.replay.data(), finding.replay.size()));
}

}  // namespace exactile
