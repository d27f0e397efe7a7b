#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/sections.hpp"

// What was required, as a matrix for conversions, in words for proofs, and as tables for the rest.

namespace exactile::reports {
namespace {

constexpr std::size_t kMostFormats = 64;
constexpr std::size_t kMostTables = 40;
constexpr std::size_t kMostRows = 60;
constexpr std::size_t kMostProofs = 200;

/// The built-in formats in their usual order, then the others.
std::vector<std::string> in_order(std::set<std::string> names) {
  std::vector<std::string> ordered;
  for (const Format& format : all_formats()) {
    if (names.erase(format.name) != 0) ordered.push_back(format.name);
  }
  ordered.insert(ordered.end(), names.begin(), names.end());
  ordered.resize(std::min(ordered.size(), kMostFormats));
  return ordered;
}

View cell_view(const std::string& pair, const Results& results) {
  if (results.empty()) return {{"pair", false}};
  const Status worst =
      std::ranges::min(results, {}, [](const Result* r) { return rank_of(r->status); })->status;
  const std::uint64_t as_bad = std::ranges::count(results, worst, &Result::status);
  const bool is_tolerated =
      std::ranges::any_of(results, [](const Result* r) { return !r->evidence.tolerance.empty(); });
  // Only a cell in which everything ran and matched bit for bit is solid green.
  std::string look = name_of(worst);
  if (worst == Status::pass && as_bad < results.size()) look = "partial";
  if (worst == Status::pass && is_tolerated) look = "tolerated";
  return {{"pair", url_encoded(pair)},
          {"look", look},
          {"count", worst == Status::not_run ? View("0") : View(as_bad)},
          {"total", results.size()},
          {"title", fmt::format("{}: {} of {} {}{}", pair, as_bad, results.size(), status_words(worst),
                                is_tolerated ? ", with a tolerance" : "")}};
}

/// The op that a result is about, if its id has the form op/NAME/..., law/NAME/... or proof/NAME/....
std::string op_of(const Result& result, const std::set<std::string>& ops) {
  const std::vector<std::string> parts = split(result.id, "/");
  const bool may_be = parts.size() > 1 && (parts[0] == "op" || parts[0] == "law" || parts[0] == "proof");
  return may_be && (parts[0] == "op" || ops.contains(parts[1])) ? parts[1] : "";
}

/// Numbers the sources, or the assumptions, of one table.
class Footnotes {
 public:
  explicit Footnotes(char letter) : letter_(letter) {}

  View mark_of(const std::string& text) {
    const auto [entry, is_new] = marks_.try_emplace(text, fmt::format("{}{}", letter_, marks_.size() + 1));
    if (is_new) notes_.emplace_back(entry->second, text);
    return {{"mark", entry->second}, {"text", shortened(text, 300)}};
  }
  Views view() const { return facts_view(notes_); }

 private:
  char letter_;
  std::map<std::string, std::string> marks_;
  Facts notes_;
};

View table_view(const std::string& title, const Results& results, const std::string& filter) {
  Footnotes sources('S');
  Footnotes assumptions('A');
  const auto row = [&](const Result* result) -> View {
    const bool is_proof = result->evidence.kind == EvidenceKind::proved;
    Views marks;
    for (const std::string& text : is_proof ? std::vector<std::string>{} : result->evidence.assumptions)
      marks.push_back(assumptions.mark_of(text));
    const std::size_t bounds = is_proof ? result->evidence.assumptions.size() : 0;
    const bool is_plain = result->evidence.assumptions.empty() && result->status != Status::not_run;
    return {{"result", result_view(*result)},
            {"note", detail_of(*result, "note")},
            {"source", result->source.empty() ? View() : sources.mark_of(result->source)},
            {"assumed", marks},
            {"bounds", bounds > 0 ? counted(bounds, "precondition") : ""},
            {"confirmed", is_plain && !result->source.empty()},
            {"unstated", is_plain && result->source.empty()}};
  };
  const Results ordered = worst_first(results);
  const Views rows = views_of(ordered, row, kMostRows);
  const auto tally = [](const auto& group) -> View {
    return {{"status", status_view(group.first)}, {"count", group.second.size()}};
  };
  return {{"title", title},
          {"troubled", rank_of(ordered.front()->status) <= rank_of(Status::waived)},
          {"tally", views_of(group_by(ordered, [](const Result* r) { return r->status; }), tally)},
          {"rows", rows},
          {"more", left_out(results.size(), kMostRows)},
          {"filter", filter},
          {"sources", sources.view()},
          {"assumptions", assumptions.view()}};
}

/// Results that prove the same thing of different subjects.
View proof_view(const Results& results, const Anchors& anchors) {
  const Result& first = *results.front();
  const auto member = [&](const Result* result) -> View {
    return {{"result", result_view(*result)},
            {"effort", detail_of(*result, "solver effort")},
            {"paths", detail_of(*result, "paths")},
            {"time", result->seconds > 0 ? seconds_text(result->seconds) : ""}};
  };
  const auto counterexample = [](const Finding& finding) -> View {
    return {{"message", finding.message}, {"witness", facts_view(witness_of(finding))}};
  };
  const Views members = views_of(results, member, kMostRows);
  const auto claim = [&](const std::string& text) -> View {
    const auto refutes = [&](const Finding& f) { return f.message.starts_with("it is false that " + text); };
    return {{"text", text}, {"refuted", std::ranges::any_of(first.findings, refutes)}};
  };
  return {{"first", result_view(first)},
          {"others", unless_zero(results.size() - 1)},
          {"open", rank_of(first.status) < rank_of(Status::waived)},
          {"claims", views_of(split(detail_of(first, "claims"), "; "), claim)},
          {"assumptions", first.evidence.assumptions},
          {"undecided", detail_of(first, "unknown")},
          {"counterexamples", views_of(first.findings, counterexample)},
          {"anchor", anchors.contains(&first) ? anchors.at(&first) : ""},
          {"members", members},
          {"more", left_out(results.size(), kMostRows)}};
}

}  // namespace

View matrix_view(const Run& run) {
  std::map<std::string, Results> cells;
  std::set<std::string> sources;
  std::set<std::string> targets;
  for (const Result& result : run.results) {
    if (const std::string pair = pair_of(result); !pair.empty()) cells[pair].push_back(&result);
  }
  for (const auto& [pair, results] : cells) {
    sources.insert(pair.substr(0, pair.find('/')));
    targets.insert(pair.substr(pair.find('/') + 1));
  }
  if (cells.size() < 2) return {};
  const std::vector<std::string> columns = in_order(targets);
  const auto row = [&](const std::string& from) -> View {
    const auto cell = [&](const std::string& to) {
      return cell_view(from + "/" + to, cells[from + "/" + to]);
    };
    return {{"from", from}, {"cells", views_of(columns, cell)}};
  };
  return {{"columns", columns},
          {"rows", views_of(in_order(sources), row)},
          {"is_cut", std::max(sources.size(), targets.size()) > kMostFormats}};
}

View requirements_view(const Run& run) {
  std::set<std::string> ops;
  for (const Result& result : run.results) ops.insert(op_of(result, ops));
  const auto is_conversion = [](const Result& r) { return !pair_of(r).empty(); };
  const bool few_conversions = results_where(run, [&](const Result& r) {
                                 return is_conversion(r) && r.status != Status::not_run;
                               }).size() <= kMostRows;
  // The other sections have the rest.
  const Results listed = results_where(run, [&](const Result& r) {
    if (!op_of(r, ops).empty()) return true;
    if (is_conversion(r)) return few_conversions && r.status != Status::not_run;
    return !r.campaign && !r.seeded_fault && r.evidence.kind != EvidenceKind::proved &&
           r.status != Status::not_run;
  });
  const auto groups = group_by(listed, [&](const Result* r) {
    const std::string op = op_of(*r, ops);
    return std::pair(op, op.empty() ? family_of(*r) : "");
  });
  const auto table = [](const auto& group) {
    const auto& [op, family] = group.first;
    if (op.empty()) return table_view(family_title(family), group.second, "family=" + url_encoded(family));
    Results results = group.second;
    std::ranges::stable_partition(results, [](const Result* r) { return r->id.starts_with("op/"); });
    return table_view(op, results, "q=" + url_encoded("/" + op + "/"));
  };
  if (groups.empty()) return {};
  return {{"tables", views_of(groups, table, kMostTables)},
          {"few", groups.size() <= 3},
          {"more_tables", left_out(groups.size(), kMostTables)}};
}

View proofs_view(const Run& run, const Anchors& anchors) {
  const Results proofs = worst_first(results_where(run, [](const Result& r) {
    return r.evidence.kind == EvidenceKind::proved && r.status != Status::not_run;
  }));
  if (proofs.empty()) return {};
  const auto groups = group_by(proofs, [](const Result* r) {
    // Only proofs that hold, on the same terms, share an entry.
    const bool may_share = r->status == Status::pass && r->id.starts_with("proof/convert/");
    return std::pair(joined(r->evidence.assumptions, "\n"), may_share ? detail_of(*r, "claims") : r->id);
  });
  std::uint64_t obligations = 0;
  double seconds = 0;
  for (const Result* proof : proofs) {
    obligations += proof->evidence.cases;
    seconds += proof->seconds;
  }
  return {{"entries",
           views_of(
               groups, [&](const auto& group) { return proof_view(group.second, anchors); }, kMostProofs)},
          {"more_entries", left_out(groups.size(), kMostProofs)},
          {"total", fmt::format("{}, {}, {}", counted(proofs.size(), "proof"),
                                counted(obligations, "obligation"), seconds_text(seconds))}};
}

}  // namespace exactile::reports
