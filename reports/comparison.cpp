#include "reports/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "reports/wording.hpp"

namespace exactile {
namespace {

using reports::is_judged;
using reports::Results;

std::map<std::string, Results> by_id(const Run& run) {
  std::map<std::string, Results> results;
  for (const Result& result : run.results) results[result.id].push_back(&result);
  return results;
}

bool is_total(const Result& result) { return result.evidence.kind != EvidenceKind::sampled; }

/// Whether two sampled results drew from one list of cases. Another build may draw another from the same
/// seed.
bool share_a_sample(const Result& before, const Result& after, bool is_same_build) {
  const Evidence& was = before.evidence;
  const Evidence& is = after.evidence;
  const std::string sample = reports::detail_of(after, "sample");
  // A campaign steers by what it finds, and a subject that draws its own random bits differs from run to run.
  return !is_total(before) && !is_total(after) && !before.campaign && !after.campaign &&
         was.tolerance == is.tolerance && is.tolerance.find("statistical") == std::string::npos &&
         was.seed == is.seed && reports::detail_of(before, "sample") == sample &&
         (is.seed ? is_same_build : !sample.empty());
}

/// An op's check stops after a fixed number of failing cases.
bool stopped_early(const Result& result) {
  return std::ranges::any_of(result.evidence.unverified, [](const std::string& gap) {
    return gap.ends_with("further cases unverified");
  });
}

double unjudged_share(const Evidence& evidence) {
  return static_cast<double>(evidence.unspecified) /
         static_cast<double>(std::max<std::uint64_t>(evidence.cases, 1));
}

/// A gap reads "why: what is unverified", and only the first part has counts that may change.
bool lies_within(std::string_view gap, std::string_view other) {
  const auto what = [](std::string_view text) {
    const std::size_t colon = text.find(": ");
    return colon == std::string_view::npos ? text : text.substr(colon + 2);
  };
  return what(gap) == what(other) || what(other).starts_with("values unverified") ||
         (what(other).starts_with("tie rule") && what(gap).starts_with("ties to even"));
}

/// How `after` shows less than `before`, if it does.
std::string weakening(const Result& before, const Result& after, bool is_same_sample) {
  const Evidence& was = before.evidence;
  const Evidence& is = after.evidence;
  if (is_total(before) && !is_total(after))
    return fmt::format("was {}, and is only sampled", name_of(was.kind));
  if (!is.tolerance.empty() && is.tolerance != was.tolerance)
    return fmt::format("was {}, and is {}", was.tolerance.empty() ? "bit for bit" : was.tolerance,
                       is.tolerance);
  if (was.kind == EvidenceKind::exhaustive && is.kind == was.kind && is.unspecified > was.unspecified)
    return "leaves more inputs unspecified";
  for (const std::string& gap : is.unverified) {
    if (std::ranges::none_of(was.unverified, std::bind_front(lies_within, gap))) return "unverified: " + gap;
  }
  if (is_same_sample && !stopped_early(before) && is.unspecified > was.unspecified &&
      unjudged_share(is) > unjudged_share(was))
    return fmt::format("{} of {} cases not judged, up from {} of {}", is.unspecified, is.cases,
                       was.unspecified, was.cases);
  return "";
}

/// How a result that failed before fails in a new way, if it does.
std::string worsening(const Result& before, const Result& after, bool is_same_sample) {
  const Evidence& was = before.evidence;
  const Evidence& is = after.evidence;
  const bool counts_compare = (was.kind == EvidenceKind::exhaustive && is.kind == was.kind) ||
                              (is_same_sample && is.cases <= was.cases);
  const auto open_causes = [](const Result& result) {
    std::map<std::string, std::uint64_t> counts;
    for (const Finding& finding : result.findings) {
      if (finding.waiver.empty()) counts[finding.cause] = std::max(counts[finding.cause], finding.count);
    }
    return counts;
  };
  const std::map<std::string, std::uint64_t> known = open_causes(before);
  for (const auto& [cause, count] : open_causes(after)) {
    if (!known.contains(cause)) return "new cause: " + cause;
    if (counts_compare && count > known.at(cause))
      return fmt::format("{}: {} wrong, up from {}", cause, reports::grouped(count),
                         reports::grouped(known.at(cause)));
  }
  if (is_same_sample && stopped_early(before) && stopped_early(after) && is.cases < was.cases)
    return fmt::format("fails as often in {} cases as it did in {}", is.cases, was.cases);
  return "";
}

std::string first_finding(const Result& result) {
  return result.findings.empty()
             ? ""
             : fmt::format("{}: {}", result.findings[0].cause, result.findings[0].message);
}

/// Either may be missing from its run.
std::optional<std::pair<ChangeKind, std::string>> classify(const Result* before, const Result* after,
                                                           bool is_same_build) {
  using enum ChangeKind;
  const bool was_judged = before != nullptr && is_judged(before->status);
  if (after == nullptr || !is_judged(after->status)) {
    if (was_judged) return {{no_longer_covered, ""}};
    return std::nullopt;
  }
  const bool is_same_sample = was_judged && share_a_sample(*before, *after, is_same_build);
  if (is_failure(after->status)) {
    if (!was_judged || !is_failure(before->status)) return {{newly_failing, first_finding(*after)}};
    if (const std::string how = worsening(*before, *after, is_same_sample); !how.empty())
      return {{newly_failing, how}};
  }
  if (!was_judged) return {{after->status == Status::waived ? newly_waived : newly_covered, ""}};
  // Under a weaker check, a failure is not known to be fixed, or to be no worse.
  if (const std::string how = weakening(*before, *after, is_same_sample); !how.empty())
    return {{no_longer_covered, how}};
  if (is_failure(after->status)) return {{still_failing, first_finding(*after)}};
  if (after->status == before->status) return std::nullopt;
  if (after->status == Status::pass) return {{fixed, first_finding(*before)}};
  return {{newly_waived, first_finding(*after)}};
}

std::string build_name(const Run& run) {
  std::string name;
  for (const char* key : {"exactile", "commit"})
    name += run.environment.contains(key) ? run.environment.at(key) : "";
  return name;
}

/// Takes from `earlier`, which all have its id, the result to compare `result` with. A subject's name changes
/// with the CPU and the file, so it counts only where merged runs have one id for several subjects.
const Result* take_partner(Results& earlier, const Result& result, bool is_only_one) {
  auto partner = std::ranges::find(earlier, result.subject, &Result::subject);
  if (is_only_one && earlier.size() == 1) partner = earlier.begin();
  if (partner == earlier.end()) return nullptr;
  const Result* taken = *partner;
  earlier.erase(partner);
  return taken;
}

}  // namespace

std::size_t Comparison::count(ChangeKind kind) const {
  return std::ranges::count(changes, kind, &Change::kind);
}

int Comparison::exit_status() const {
  if (count(ChangeKind::newly_failing) + count(ChangeKind::no_longer_covered) > 0) return 1;
  return could_not_check ? 2 : 0;
}

std::string Comparison::outcome() const {
  return std::array{"No regression", "Regressed", "Could not check"}.at(exit_status());
}

Comparison compare_runs(const Run& baseline, const Run& run) {
  Comparison comparison{baseline.label};
  std::vector<std::string> origin;
  for (const char* name : {"started", "commit"}) {
    if (baseline.environment.contains(name)) origin.push_back(baseline.environment.at(name));
  }
  comparison.baseline_origin = reports::joined(origin, ", Exactile at ");
  comparison.could_not_check = std::ranges::none_of(run.results, is_judged, &Result::status);

  const bool is_same_build = build_name(baseline) == build_name(run);
  const auto add = [&](const std::string& id, const Result* before, const Result* after) {
    const auto status_of = [](const Result* r) {
      return r != nullptr ? std::optional(r->status) : std::nullopt;
    };
    if (const auto change = classify(before, after, is_same_build))
      comparison.changes.push_back({change->first, id, status_of(before), status_of(after), change->second});
    if (status_of(after) == Status::unknown && status_of(before) != Status::unknown)
      comparison.could_not_check = true;
  };
  std::map<std::string, Results> earlier = by_id(baseline);
  for (const auto& [id, results] : by_id(run)) {
    for (const Result* result : results)
      add(id, take_partner(earlier[id], *result, results.size() == 1), result);
  }
  for (const auto& [id, left] : earlier) {
    for (const Result* result : left) add(id, result, nullptr);
  }
  std::ranges::stable_sort(comparison.changes, {}, &Change::kind);
  return comparison;
}

}  // namespace exactile
