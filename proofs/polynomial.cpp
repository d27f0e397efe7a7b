#include "proofs/polynomial.hpp"

#include <algorithm>
#include <optional>

namespace exactile::proofs {
namespace {

/// Graded, then lexicographic from the newest variable: an order that multiplication preserves.
bool ranks_below(const Monomial& a, const Monomial& b) {
  if (a.size() != b.size()) return a.size() < b.size();
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

}  // namespace

Big floor_div(const Big& a, const Big& b) { return a / b - (a % b < 0 ? 1 : 0); }

Interval Interval::operator*(const Interval& other) const {
  const auto [least, most] =
      std::minmax({low * other.low, low * other.high, high * other.low, high * other.high});
  return {least, most};
}

void Polynomial::add(const Monomial& monomial, const Big& coefficient) {
  terms_[monomial] += coefficient;
  if (terms_[monomial] == 0) terms_.erase(monomial);
}

Big Polynomial::constant_term() const {
  const auto term = terms_.find({});
  return term == terms_.end() ? 0 : term->second;
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const auto& [monomial, coefficient] : other.terms_) sum.add(monomial, coefficient);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const auto& [left, left_coefficient] : terms_) {
    for (const auto& [right, right_coefficient] : other.terms_) {
      Monomial merged;
      std::ranges::merge(left, right, std::back_inserter(merged));
      product.add(merged, left_coefficient * right_coefficient);
    }
  }
  return product;
}

Polynomial Polynomial::whole_multiples_of(const Polynomial& divisor) const {
  Polynomial quotient;
  if (divisor.terms_.empty()) return quotient;
  const auto& leading = *std::ranges::max_element(divisor.terms_, ranks_below, &Terms::value_type::first);
  for (Polynomial rest = *this;;) {
    const auto term = std::ranges::find_if(rest.terms_, [&](const auto& candidate) {
      return std::ranges::includes(candidate.first, leading.first) && candidate.second % leading.second == 0;
    });
    if (term == rest.terms_.end()) return quotient;
    Monomial remaining;
    std::ranges::set_difference(term->first, leading.first, std::back_inserter(remaining));
    const Polynomial step(term->second / leading.second, remaining);
    quotient = quotient + step;
    rest = rest - step * divisor;
  }
}

Polynomial common_factor(const Polynomial& a, const Polynomial& b) {
  Big coefficient = 0;
  std::optional<Monomial> shared;
  for (const Polynomial* polynomial : {&a, &b}) {
    for (const auto& [monomial, term_coefficient] : polynomial->terms()) {
      coefficient = gcd(coefficient, term_coefficient);
      Monomial both;
      std::ranges::set_intersection(shared.value_or(monomial), monomial, std::back_inserter(both));
      shared = both;
    }
  }
  return Polynomial(coefficient == 0 ? 1 : abs(coefficient), shared.value_or(Monomial{}));
}

}  // namespace exactile::proofs
