#pragma once

#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "proofs/formula.hpp"

namespace exactile::proofs {

/// The value behind a `Symbolic`.
struct Term {
  Polynomial value;
  Interval range;
};

/// Statements that are asked to hold together, and the variables in them.
struct Query {
  std::vector<Formula> assertions;
  std::set<int> variables;
};

/// What is known on one path through a proof's body: its variables, and the facts that hold between them.
class Path {
 public:
  Term add_input(const std::string& name, const Interval& range);
  void add_fact(const Formula& fact);
  /// The factors are at least 1, so this bounds the product of any of them too.
  void bound_product(const Polynomial& product, const Big& limit);

  /// The tightest interval that is known without the solver.
  Interval range_of(const Term& term) const;
  Interval evaluate(const Polynomial& polynomial) const;
  Formula at_least_zero(const Term& term) const;
  Formula is_zero(const Term& term) const;

  Term extremum(const Term& a, const Term& b, bool greatest);
  /// a / b, where a >= 0 and b > 0.
  Term natural_quotient(const Term& a, const Term& b);
  /// a / b as C++ has it, rounding toward zero, where b is not zero.
  Term truncated_quotient(const Term& a, const Term& b);

  /// The facts with `goal`. A sliced query leaves out facts about variables that the goal does not depend on:
  /// it is easier, and its unsat can be trusted, but not its sat.
  Query query(const Formula& goal, bool sliced) const;
  const std::string& name_of(int variable) const { return variables_[variable].name; }

 private:
  struct Variable {
    std::string name;
    Interval range;
    Formula definition = Formula::constant(true);
  };

  Polynomial add_variable(std::string name, const Interval& range);
  Polynomial floor_quotient(const Polynomial& a, const Polynomial& b, const Interval& divisor,
                            const Interval& range);

  std::vector<Variable> variables_;
  std::vector<Formula> facts_;
  std::map<Polynomial, Big> lower_bounds_;  // of polynomials with no constant term
  std::vector<std::pair<Monomial, Big>> product_limits_;
  std::map<std::tuple<Polynomial, Polynomial, bool>, Polynomial> extrema_;
  std::map<std::pair<Polynomial, Polynomial>, Polynomial> floor_quotients_;
  std::map<std::pair<Polynomial, Polynomial>, Polynomial> truncated_quotients_;
};

}  // namespace exactile::proofs
