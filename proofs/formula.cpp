#include "proofs/formula.hpp"

namespace exactile::proofs {

Formula Formula::not_negative(const Polynomial& polynomial) {
  if (polynomial.is_constant()) return constant(polynomial.constant_term() >= 0);
  // 4x - 1 >= 0 says no more than x - 1 >= 0, and the second survives multiplication better.
  const Big offset = polynomial.constant_term();
  const Polynomial varying = polynomial - Polynomial(offset);
  const Big unit = common_factor(varying, varying).terms().begin()->second;
  return {Kind::not_negative,
          {},
          varying.whole_multiples_of(Polynomial(unit)) + Polynomial(floor_div(offset, unit))};
}

Formula Formula::operator!() const {
  if (kind == Kind::not_negative) return {kind, {}, Polynomial(-1) - polynomial};
  Formula opposite{kind == Kind::all ? Kind::any : Kind::all};
  for (const Formula& part : parts) opposite.parts.push_back(!part);
  return opposite;
}

Formula Formula::combine(Kind how, const Formula& other) const {
  const bool neutral = how == Kind::all;
  if (is(neutral) || other.is(!neutral)) return other;
  if (other.is(neutral) || is(!neutral)) return *this;
  return {how, {*this, other}};
}

void Formula::collect_polynomials(std::set<Polynomial>& into) const {
  if (kind == Kind::not_negative) into.insert(polynomial);
  for (const Formula& part : parts) part.collect_polynomials(into);
}

std::set<int> Formula::variables() const {
  std::set<int> found;
  for (const auto& [monomial, coefficient] : polynomial.terms())
    found.insert(monomial.begin(), monomial.end());
  for (const Formula& part : parts) found.merge(part.variables());
  return found;
}

}  // namespace exactile::proofs
