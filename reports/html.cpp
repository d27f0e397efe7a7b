#include <fmt/format.h>

#include <algorithm>

#include "core/format.hpp"
#include "reports/render.hpp"
#include "reports/reports.hpp"

namespace exactile {
namespace {

struct Section {
  const char* prefix;
  const char* title;
  const char* note;
  bool folded = false;
};

constexpr std::array kSections = {
    Section{"proof/", "Proofs", "Z3 proves each claim for every input that meets the assumptions."},
    Section{"op/", "Tiled ops",
            "Kernels on simulated machines. No accelerator was run, and cycles are estimated."},
    Section{"law/", "Laws", "Seeded property tests."},
    Section{"model/", "Modelled upstream paths",
            "Simulated from upstream's source and held to exact rounding. No device was run."},
    Section{"recorded/", "Outside libraries",
            "Recordings of the versions shown, held to exact rounding. The libraries were not run here."},
    Section{"convert/", "Conversion results", "Each subject against the exact reference.", true},
};

Status status_of(const Json& result) {
  return parse_name<Status>(result["status"].get<std::string>(), "status");
}

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

Json finding_view(Json finding) {
  finding["count"] = grouped(finding["count"]);
  finding["witness"] = as_pairs(finding.value("witness", Json::object()));
  finding["has_ranges"] = finding.contains("ranges");
  return finding;
}

Json result_view(const Json& result) {
  const Json& evidence = result["evidence"];
  std::string summary =
      fmt::format("{}, {} {}", evidence["kind"].get<std::string>(), grouped(evidence["cases"]),
                  evidence["kind"] == "proved" ? "obligations" : "cases");
  if (evidence["unspecified"] > 0)
    summary += fmt::format(", {} unspecified", grouped(evidence["unspecified"]));
  if (evidence.contains("seed")) summary += ", seed " + evidence["seed"].dump();
  Json view = {{"id", result["id"]},
               {"status", result["status"]},
               {"subject", result.value("subject", "")},
               {"summary", summary},
               {"description", result.value("description", Json())},
               {"assumptions", evidence.value("assumptions", Json())},
               {"has_assumptions", evidence.contains("assumptions")},
               {"details", as_pairs(result.value("details", Json::object()))},
               {"findings", Json::array()}};
  for (const Json& finding : result["findings"]) view["findings"].push_back(finding_view(finding));
  return view;
}

struct Tally {
  int total = 0;
  int run = 0;
  int bad = 0;
};

/// For each pair of formats, how many of its variants ran, of how many.
Json matrix_view(const Json& results) {
  std::map<std::pair<std::string, std::string>, Tally> tallies;
  for (const Json& result : results) {
    const std::string id = result["id"];
    if (!id.starts_with("convert/")) continue;
    const std::size_t from = id.find('/') + 1;
    const std::size_t to = id.find('/', from) + 1;
    Tally& tally = tallies[{id.substr(from, id.find_first_of("/@", from) - from),
                            id.substr(to, id.find_first_of("/@", to) - to)}];
    const Status status = status_of(result);
    ++tally.total;
    tally.run += status != Status::not_run ? 1 : 0;
    tally.bad += is_failure(status) || status == Status::unknown ? 1 : 0;
  }
  if (tallies.size() < 2) return {};
  Json matrix;
  for (const Format& from : all_formats()) {
    matrix["columns"].push_back(from.name);
    Json row = {{"from", from.name}};
    for (const Format& to : all_formats()) {
      const auto [total, run, bad] = tallies[{from.name, to.name}];
      const char* look = run == total ? "pass" : "partial";
      if (run == 0 || bad > 0) look = run == 0 ? "not-run" : "fail";
      row["cells"].push_back({{"to", to.name},
                              {"look", look},
                              {"run", run},
                              {"total", total},
                              {"bad", bad > 0 ? Json(bad) : Json()}});
    }
    matrix["rows"].push_back(row);
  }
  return matrix;
}

Json section_view(const Section& section, const Json& results) {
  Json view = {{"title", section.title},
               {"note", section.note},
               {"results", Json::array()},
               {"not_run", Json::array()}};
  for (const Json& result : results) {
    if (!result["id"].get_ref<const std::string&>().starts_with(section.prefix)) continue;
    status_of(result) == Status::not_run ? view["not_run"].push_back(result["id"])
                                         : view["results"].push_back(result_view(result));
  }
  view["open"] = !section.folded || view["results"].size() < 30;
  view["run_count"] = view["results"].size();
  view["not_run_count"] = view["not_run"].empty() ? Json() : Json(view["not_run"].size());
  return view;
}

}  // namespace

std::string html_report(const std::string& results_json) {
  const Json run = Json::parse(results_json);
  const Json& results = run["results"];
  Json view = {{"title", run["label"]},
               {"verdict", run["verdict"]},
               {"meta", as_pairs(run["meta"])},
               {"environment", as_pairs(run["environment"])},
               {"matrix", matrix_view(results)}};
  const std::array looks = {"pass", "fail", "unknown"};
  view["verdict_look"] =
      looks.at(static_cast<std::size_t>(parse_name<Verdict>(run["verdict"].get<std::string>(), "verdict")));

  std::map<Status, std::uint64_t> statuses;
  std::map<std::string, std::uint64_t> kinds;
  for (const Json& result : results) {
    const Status status = status_of(result);
    ++statuses[status];
    if (status != Status::not_run) ++kinds[result["evidence"]["kind"]];
    if (is_failure(status) || status == Status::unknown)
      view["trouble"]["results"].push_back(result_view(result));
  }
  for (const auto& [status, count] : statuses)
    view["statuses"].push_back({{"status", name_of(status)}, {"count", grouped(count)}});
  for (const auto& [kind, count] : kinds)
    view["kinds"].push_back({{"kind", kind}, {"count", grouped(count)}});
  for (const Section& section : kSections) {
    Json one = section_view(section, results);
    if (!one["results"].empty() || !one["not_run"].empty()) view["sections"].push_back(std::move(one));
  }
  return render("report", view);
}

}  // namespace exactile
