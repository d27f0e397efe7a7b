#include "reports/render.hpp"
#include "reports/reports.hpp"

namespace exactile {

std::string junit_report(const std::string& results_json) {
  const Json run = Json::parse(results_json);
  Json view = {
      {"label", run["label"]}, {"tests", run["results"].size()}, {"properties", as_pairs(run["meta"])}};
  std::map<std::string, int> counts = {{"failure", 0}, {"error", 0}, {"skipped", 0}};
  for (const Json& result : run["results"]) {
    const auto status = parse_name<Status>(result["status"].get<std::string>(), "status");
    std::string element;
    if (is_failure(status)) element = "failure";
    if (status == Status::unknown) element = "error";
    if (status == Status::not_run || status == Status::unsupported || status == Status::waived)
      element = "skipped";
    ++counts[element];
    const std::string id = result["id"];
    view["cases"].push_back({{"id", id},
                             {"group", id.substr(0, id.find('/'))},
                             {"status", result["status"]},
                             {"seconds", result.value("seconds", 0.0)},
                             {"element", element.empty() ? Json() : Json(element)},
                             {"findings", result["findings"]},
                             {"noted", status == Status::expected_finding}});
  }
  view["counts"] = counts;
  return render("junit", view);
}

}  // namespace exactile
