#pragma once

#include <fmt/format.h>

#include "core/hash.hpp"
#include "core/result.hpp"
#include "properties/judge/choices.hpp"

namespace exactile {

/// What a case reached: a path, a residue, a class of value, or several together. The campaign keeps each
/// case that reaches something new.
class Features {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    hashes_.push_back(hash_of(parts...));
  }

  template <class... Parts>
  static std::uint64_t hash_of(const Parts&... parts) {
    fmt::memory_buffer text;
    (fmt::format_to(std::back_inserter(text), "{}/", parts), ...);
    return hash_text({text.data(), text.size()});
  }

  const std::vector<std::uint64_t>& hashes() const { return hashes_; }

 private:
  std::vector<std::uint64_t> hashes_;
};

/// Which power of two a size is near, with the sizes at and beside that power apart from the rest.
int size_class(std::int64_t size);

struct CaseOutcome {
  bool is_judged = true;
  std::optional<Finding> finding;
};

struct FuzzCase {
  /// With `in_full` a finding may come with a better replay than the case's own.
  std::function<CaseOutcome(Features&, bool in_full)> run;
  /// The text of a replay file with the case's real bytes. It must not run the case.
  std::function<std::string()> replay;
};

/// Something to fuzz. Its `draw` is the one decoder of cases, for campaigns and for libFuzzer.
struct FuzzTarget {
  Result result;  // as it is before any case: id, description, subject, assumptions
  std::function<FuzzCase(Draw&)> draw;
  std::vector<std::string> goals;               // features that the report names if they are never reached
  std::function<std::vector<Choices>()> seeds;  // slow, and optional
  double weight = 1;                            // its share of the time
};

}  // namespace exactile
