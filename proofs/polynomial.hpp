#pragma once

#include <boost/multiprecision/cpp_int.hpp>
#include <map>
#include <vector>

namespace exactile::proofs {

using Big =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

/// Rounds toward minus infinity; the divisor is positive.
Big floor_div(const Big& a, const Big& b);

struct Interval {
  Big low;
  Big high;

  Interval operator+(const Interval& other) const { return {low + other.low, high + other.high}; }
  Interval operator-() const { return {-high, -low}; }
  Interval operator*(const Interval& other) const;
  Interval meet(const Interval& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
};

/// A product of variables, by index, sorted, with repeats for powers.
using Monomial = std::vector<int>;

/// A sum of monomials in normal form, so that algebraic identities need no solver and equal terms look equal.
class Polynomial {
 public:
  using Terms = std::map<Monomial, Big>;

  Polynomial() = default;
  explicit Polynomial(const Big& coefficient, const Monomial& monomial = {}) { add(monomial, coefficient); }

  const Terms& terms() const { return terms_; }
  bool is_constant() const { return terms_.empty() || (terms_.size() == 1 && terms_.begin()->first.empty()); }
  Big constant_term() const;

  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator-() const { return *this * Polynomial(-1); }
  Polynomial operator-(const Polynomial& other) const { return *this + -other; }
  Polynomial operator*(const Polynomial& other) const;
  bool operator<(const Polynomial& other) const { return terms_ < other.terms_; }

  /// Some `quotient` for which `*this - quotient * divisor` has no term that the divisor's leading term
  /// divides.
  Polynomial whole_multiples_of(const Polynomial& divisor) const;

 private:
  void add(const Monomial& monomial, const Big& coefficient);

  Terms terms_;
};

/// The largest single term with a positive coefficient that divides every term of both.
Polynomial common_factor(const Polynomial& a, const Polynomial& b);

}  // namespace exactile::proofs
