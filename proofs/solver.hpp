#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/names.hpp"

namespace exactile::proofs {

enum class Answer { sat, unsat, unknown };
constexpr auto names_of(Answer) { return spellings("sat", "unsat", "unknown"); }

struct Solution {
  Answer answer = Answer::unknown;
  std::map<std::string, std::string> model;  // numerals, in decimal
};

/// Asks Z3 SMT-LIB 2 scripts, so that what is exported is exactly what was solved. The limits count Z3's own
/// steps, not seconds, which keeps the answers the same on any machine.
class Solver {
 public:
  enum class Effort {
    linear,    // for scripts that have no products
    thorough,  // larger limits and several strategies
    bits,      // for bit-vector and floating-point scripts
  };

  /// `script` has declarations and assertions only.
  const Solution& solve(const std::string& script, Effort effort);

  std::uint64_t queries() const { return queries_; }
  std::uint64_t steps() const { return steps_; }

 private:
  std::map<std::pair<Effort, std::string>, Solution> known_;
  std::uint64_t queries_ = 0;
  std::uint64_t steps_ = 0;
};

/// A script for any solver, which states the answer that Z3 gave.
std::string standalone_script(const std::string& claim, const char* logic, const std::string& script,
                              Answer answer);

std::string solver_version();

}  // namespace exactile::proofs
