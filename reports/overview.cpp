#include <fmt/core.h>

#include <algorithm>

#include "reports/sections.hpp"
#include "reports/tally.hpp"

namespace exactile::reports {
namespace {

bool is_sampled_pass(const Result& result) {
  return result.status == Status::pass && result.evidence.kind == EvidenceKind::sampled;
}

Texts subject_of(const Result& result) {
  // A proof's subject is its solver, and a seeded fault's is a stand-in. Several kernels judged together are
  // listed with commas.
  if (result.evidence.kind == EvidenceKind::proved || result.seeded_fault) return {};
  return result.subject.starts_with("kernel on ") ? split(result.subject, ", ") : Texts{result.subject};
}

Texts profile_of(const Result& result) {
  if (!is_judged(result.status)) return {};
  if (pair_of(result).empty()) return {detail_of(result, "profile")};
  const Texts parts = split(result.id, "/");
  const bool is_named = parts.size() > 4 && parts.back() != "saturate" && parts.back() != "all-scales";
  return {is_named ? parts.back() : "default (IEEE 754)"};
}

Facts scope_of(const Run& run) {
  const Results run_results = results_where(run, [](const Result& r) { return r.status != Status::not_run; });
  auto families = group_by(run_results, [](const Result* r) { return family_of(*r); });
  std::ranges::stable_sort(families, {}, [](const auto& family) { return -std::ssize(family.second); });
  Texts parts;
  for (const auto& [family, results] : families)
    parts.push_back(counted(results.size(), family_noun(family)));
  if (run_results.size() <= 2) {
    parts.clear();
    for (const Result* result : run_results) parts.push_back(result->id);
  }
  const Texts subjects = Tally(run, subject_of).texts();
  const Texts profiles = Tally(run, profile_of).texts();
  Facts facts = {{"Checked", abridged(parts, 9)},
                 {subjects.size() > 1 ? "Subjects" : "Subject", abridged(subjects, 3)},
                 {profiles.size() > 1 ? "Profiles" : "Profile", abridged(profiles, 5)}};
  if (run_results.size() == 1) {
    for (const char* name : {"summary", "matches profiles", "tolerated", "statistical test"})
      facts.emplace_back(capitalised(name), shortened(detail_of(*run_results.front(), name), 400));
  }
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  facts.insert(facts.end(), run.meta.begin(), run.meta.end());
  return facts;
}

/// What a reader must know before trusting the verdict. `lead` is our own text, and `detail` may be a user's.
Views limits_of(const Run& run) {
  Views limits;
  const auto add = [&](std::uint64_t count, const char* noun, const char* what, const Texts& details,
                       const char* link, bool is_grave = false) {
    if (count == 0) return;
    limits.push_back({{"lead", fmt::format("{} {}", counted(count, noun), what)},
                      {"detail", shortened(abridged(details, 2), 240)},
                      {"link", link},
                      {"grave", is_grave}});
  };
  const auto reasons = [&](WaiverState state) {
    Texts texts;
    for (const WaiverRecord& waiver : run.waivers) {
      if (waiver.state == state) texts.push_back(fmt::format("{} ({})", waiver.id, waiver.reason));
    }
    return texts;
  };
  if (run.shard.count > 1) {
    add(1, "shard", "only", {fmt::format("number {} of {}, from 0", run.shard.index, run.shard.count)},
        "#reproduce", true);
  }
  add(count_of(run, Status::waived), "result", "waived, not passed", reasons(WaiverState::used), "#waivers",
      true);
  const Tally tolerances(run, tolerance_of);
  add(tolerances.results(), "result", "judged within a tolerance", tolerances.texts(), "#gaps", true);
  const Tally unverified(run, unverified_of);
  add(unverified.results(), "result", "with something unverified", unverified.texts(), "#gaps", true);
  const Texts expired = reasons(WaiverState::expired);
  add(expired.size(), "waiver", "expired", expired, "#waivers", true);
  const Texts stale = reasons(WaiverState::stale);
  add(stale.size(), "waiver", "covered nothing", {}, "#waivers");
  add(count_of(run, Status::not_run), "check", "not run", {}, "#gaps");
  add(count_of(run, Status::unsupported), "check", "unsupported", {}, "#gaps");
  add(results_where(run, is_sampled_pass).size(), "result", "passed on a sample, which can miss a rare fault",
      {}, "#results?status=pass&kind=sampled");
  add(results_where(run, has_unreached_features).size(), "fuzz target", "with something never reached", {},
      "#campaigns");
  add(count_of(run, Status::expected_finding), "result", "with a documented fault", {}, "#findings");
  add(Tally(run, assumptions_of).results(), "result", "resting on assumed behaviour", {}, "#gaps");
  add(results_where(run, [](const Result& r) { return r.evidence.unspecified > 0; }).size(), "result",
      "with unspecified inputs, which are not judged", {}, "#gaps");
  add(results_where(run, [](const Result& r) { return r.subject.find("simulated ") != std::string::npos; })
          .size(),
      "result", "from a simulation, not a device", {}, "#results?q=simulated");
  return limits;
}

std::string sentence_of(const Run& run, Verdict verdict, std::uint64_t judged) {
  if (judged == 1 && run.results.size() == 1) {
    const Result& only = run.results.front();
    constexpr std::array kManners = {"on a sample of", "exhaustively, on", "by proof, in"};
    return fmt::format("Judged {} {}.", kManners.at(static_cast<std::size_t>(only.evidence.kind)),
                       extent_of(only));
  }
  const std::uint64_t failed = std::ranges::count_if(run.results, is_failure, &Result::status);
  const std::uint64_t undecided = count_of(run, Status::unknown);
  const std::string of_all = "of " + counted(judged + undecided, "check");
  if (verdict == Verdict::does_not_conform) {
    return fmt::format("{} {} failed{}.", grouped(failed), of_all,
                       undecided > 0 ? fmt::format(", and {} could not be decided", grouped(undecided)) : "");
  }
  if (undecided > 0) return fmt::format("{} {} could not be decided.", grouped(undecided), of_all);
  if (judged == 0) return "Nothing was judged.";
  const std::uint64_t passed = count_of(run, Status::pass);
  const std::uint64_t waived = count_of(run, Status::waived);
  const std::uint64_t documented = judged - passed - waived;
  std::string text = fmt::format("{} {} passed", grouped(passed), of_all);
  if (waived > 0) text += fmt::format("; {} failed under a waiver", grouped(waived));
  if (documented > 0) text += fmt::format("; {} found only what is documented", grouped(documented));
  return text + ".";
}

/// "Conforms" never stands alone if it took a waiver or a tolerance, or is true of one shard only.
std::string headline_of(const Run& run, Verdict verdict) {
  if (verdict != Verdict::conforms) return capitalised(name_of(verdict));
  const bool is_tolerant = Tally(run, tolerance_of).results() > 0;
  std::string text = is_tolerant ? "Conforms within a tolerance" : "Conforms";
  if (count_of(run, Status::waived) > 0)
    text = is_tolerant ? "Accepted only with waivers and a tolerance" : "Accepted only with waivers";
  return run.shard.count > 1 ? text + ", in this shard" : text;
}

}  // namespace

View overview_view(const Run& run) {
  const Verdict verdict = verdict_of(run.results);
  const Results judged = results_where(run, [](const Result& r) { return is_judged(r.status); });
  std::vector<Status> order = all_of_enum<Status>();
  std::ranges::sort(order, {}, rank_of);
  Views statuses;
  for (const Status status : order) {
    if (const std::uint64_t count = count_of(run, status); count > 0) {
      statuses.push_back(
          {{"status", status_view(status)}, {"count", count}, {"share", percent(count, run.results.size())}});
    }
  }
  Views kinds;
  for (const EvidenceKind kind : {EvidenceKind::proved, EvidenceKind::exhaustive, EvidenceKind::sampled}) {
    const std::uint64_t count =
        std::ranges::count(judged, kind, [](const Result* result) { return result->evidence.kind; });
    const bool any_refuted = kind == EvidenceKind::proved && std::ranges::any_of(judged, [](const Result* r) {
                               return evidence_word(*r) == "refuted";
                             });
    kinds.push_back({{"kind", name_of(kind)},
                     {"words", any_refuted ? "proved or refuted" : name_of(kind)},
                     {"count", count},
                     {"any", count > 0},
                     {"share", percent(count, judged.size())}});
  }

  const std::string headline = headline_of(run, verdict);
  constexpr std::array kLooks = {Status::pass, Status::fail, Status::unknown};
  const bool is_qualified = headline != capitalised(name_of(verdict));
  std::string look = is_qualified ? "tolerated" : name_of(kLooks.at(static_cast<std::size_t>(verdict)));
  if (is_qualified && count_of(run, Status::waived) > 0) look = "waived";
  return {{"verdict", headline},
          {"look", look},
          {"sentence", sentence_of(run, verdict, judged.size())},
          {"scope", facts_view(scope_of(run))},
          {"total", counted(run.results.size(), "result")},
          {"statuses", statuses},
          {"judged", judged.size()},
          {"kinds", kinds},
          {"limits", limits_of(run)}};
}

}  // namespace exactile::reports
