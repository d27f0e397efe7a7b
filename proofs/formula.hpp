#pragma once

#include <set>
#include <vector>

#include "proofs/polynomial.hpp"

namespace exactile::proofs {

/// The statement behind a `Condition`: ands and ors of `polynomial >= 0`. Over the integers the negation of
/// that is another of the same form, so there is no `not`.
struct Formula {
  enum class Kind { all, any, not_negative };

  Kind kind = Kind::all;
  std::vector<Formula> parts;
  Polynomial polynomial;

  static Formula constant(bool value) { return {value ? Kind::all : Kind::any}; }
  static Formula not_negative(const Polynomial& polynomial);

  bool is(bool value) const { return kind == constant(value).kind && parts.empty(); }
  Formula operator!() const;
  Formula operator&(const Formula& other) const { return combine(Kind::all, other); }
  Formula operator|(const Formula& other) const { return combine(Kind::any, other); }

  void collect_polynomials(std::set<Polynomial>& into) const;
  std::set<int> variables() const;

 private:
  Formula combine(Kind how, const Formula& other) const;
};

}  // namespace exactile::proofs
