#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace exactile::proofs {

/// A value for each input, in the order that the proof declares them.
using Witness = std::vector<std::pair<std::string, std::int64_t>>;

/// Throws an InputError if the witness has no such input.
std::int64_t value_in(const Witness& witness, const std::string& input);
std::string to_string(const Witness& witness);

struct Refutation {
  std::string claim;
  Witness witness;       // the least over all paths, comparing inputs in order; replayed on int64_t
  std::string detail;    // what the replay saw
  bool is_least = true;  // false if the solver gave up on some smaller values
};

struct Report {
  std::vector<std::string> assumptions;
  std::vector<std::string> claims;
  std::vector<Refutation> refutations;
  std::vector<std::string> unknowns;    // why each open question is open
  std::vector<Witness> path_witnesses;  // for each path, inputs that int64_t takes down it
  std::uint64_t paths = 0;
  std::uint64_t obligations = 0;
  std::uint64_t queries = 0;
  std::uint64_t solver_steps = 0;

  bool proved() const { return refutations.empty() && unknowns.empty(); }
  /// Adds the claims of another proof under the same assumptions, and their outcomes.
  Report& operator+=(const Report& other);
};

/// A few lines for a person: the outcome, and each counterexample.
std::string to_string(const Report& report);

/// Receives each obligation that went to the solver, as a whole SMT-LIB 2 script with its expected status.
using Exporter = std::function<void(const std::string& script)>;

}  // namespace exactile::proofs
