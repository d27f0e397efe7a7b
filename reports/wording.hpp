#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "reports/view.hpp"

// What the parts of a report share: how numbers, ids and results are put into words.

namespace exactile::reports {

using Results = std::vector<const Result*>;
using Facts = std::vector<std::pair<std::string, std::string>>;

std::string grouped(std::uint64_t number);
/// "1 case", "2,048 cases"
std::string counted(std::uint64_t number, std::string_view noun);
std::string bytes_text(std::uint64_t bytes);
std::string seconds_text(double seconds);
/// At most about `bytes` of UTF-8 text.
std::string shortened(const std::string& text, std::size_t bytes);
std::string capitalised(std::string text);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
/// The first few of a list, and how many more there are.
std::string abridged(const std::vector<std::string>& items, std::size_t most);
std::vector<std::string> split(std::string_view text, std::string_view separator);
/// For a value in a link's query.
std::string url_encoded(std::string_view text);

/// The first part of an id, such as "convert".
std::string family_of(const Result& result);
std::string family_noun(const std::string& family);
std::string family_title(const std::string& family);
/// A conversion's source and target without their scales, as "FROM/TO"; empty for any other result.
std::string pair_of(const Result& result);

/// Whether the result says anything about its subject, good or bad.
bool is_judged(Status status);
bool has_unreached_features(const Result& result);
/// Lower is worse.
int rank_of(Status status);
std::string status_words(Status status);
/// The kind of evidence, or "refuted" for a proof that failed; empty if nothing was judged.
std::string evidence_word(const Result& result);
/// "4,294,967,296 inputs"; empty if nothing was run.
std::string extent_of(const Result& result);
std::string detail_of(const Result& result, const std::string& name);
Facts witness_of(const Finding& finding);
std::string replay_command(const Finding& finding);

View status_view(Status status);
/// The id with its link, the status, and the evidence in a line.
View result_view(const Result& result);
Views facts_view(const Facts& facts);

/// Groups in the order in which their keys first appear.
template <class Item, class KeyOf>
auto group_by(const std::vector<Item>& items, KeyOf key_of) {
  using Key = decltype(key_of(items.front()));
  std::vector<std::pair<Key, std::vector<Item>>> groups;
  std::map<Key, std::size_t> places;
  for (const Item& item : items) {
    const auto [place, is_new] = places.try_emplace(key_of(item), groups.size());
    if (is_new) groups.push_back({place->first, {}});
    groups[place->second].second.push_back(item);
  }
  return groups;
}

template <class Test>
Results results_where(const Run& run, Test test) {
  Results results;
  for (const Result& result : run.results) {
    if (test(result)) results.push_back(&result);
  }
  return results;
}

/// Puts the worst first, and otherwise keeps the order.
Results worst_first(Results results);

}  // namespace exactile::reports
