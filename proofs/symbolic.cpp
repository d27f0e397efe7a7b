#include "proofs/symbolic.hpp"

#include <fmt/format.h>

#include <limits>

#include "proofs/explorer.hpp"

namespace exactile::proofs {
namespace {

Path& path() { return Explorer::current().path(); }

Term constant(const Big& value) { return {Polynomial(value), {value, value}}; }
Term sum(const Term& a, const Term& b) {
  return {a.value + b.value, path().range_of(a) + path().range_of(b)};
}
Term difference(const Term& a, const Term& b) {
  return {a.value - b.value, path().range_of(a) + -path().range_of(b)};
}
Term product(const Term& a, const Term& b) {
  return {a.value * b.value, path().range_of(a) * path().range_of(b)};
}
Formula at_least(const Term& a, const Term& b) { return path().at_least_zero(difference(a, b)); }

Condition condition(Formula formula) {
  return Condition(std::make_shared<const Formula>(std::move(formula)));
}

/// Past undefined behaviour nothing can be said, so the path goes on only where there is none.
void require_defined(const char* claim, const Formula& formula) {
  if (!Explorer::current().oblige(claim, formula)) Explorer::current().assume(formula);
}

Symbolic fitted(Term term) {
  static const Interval kInt64{std::numeric_limits<std::int64_t>::min(),
                               std::numeric_limits<std::int64_t>::max()};
  const Formula fits = at_least(term, constant(kInt64.low)) & at_least(constant(kInt64.high), term);
  if (!fits.is(true)) require_defined(kNoOverflow, fits);
  term.range = path().range_of(term).meet(kInt64);
  return Symbolic(std::make_shared<const Term>(std::move(term)));
}

struct Division {
  Term quotient;
  Term remainder;
};

Division divide(const Term& a, const Term& b) {
  Explorer& explorer = Explorer::current();
  const bool positive_divisor = explorer.surely(at_least(b, constant(1)));
  if (!b.value.is_constant() || !positive_divisor) {
    require_defined(kNoDivisionByZero, positive_divisor ? Formula::constant(true) : !path().is_zero(b));
  }
  const bool natural = positive_divisor && explorer.surely(path().at_least_zero(a));
  const Term quotient = natural ? path().natural_quotient(a, b) : path().truncated_quotient(a, b);
  const Interval divisor = path().range_of(b);
  const Big reach = std::max(abs(divisor.low), abs(divisor.high)) - 1;
  const Interval range =
      natural ? Interval{0, std::min(reach, path().range_of(a).high)} : Interval{-reach, reach};
  return {fitted(quotient).term(), {a.value - quotient.value * b.value, range}};
}

}  // namespace

Condition::Condition(bool value) : formula_(std::make_shared<const Formula>(Formula::constant(value))) {}
Condition::operator bool() const { return Explorer::current().branch(*formula_); }
Condition operator&(const Condition& a, const Condition& b) { return condition(a.formula() & b.formula()); }
Condition operator|(const Condition& a, const Condition& b) { return condition(a.formula() | b.formula()); }
Condition operator!(const Condition& a) { return condition(!a.formula()); }

Symbolic::Symbolic(std::int64_t value) : term_(std::make_shared<const Term>(constant(value))) {}
Symbolic operator+(const Symbolic& a, const Symbolic& b) { return fitted(sum(a.term(), b.term())); }
Symbolic operator-(const Symbolic& a, const Symbolic& b) { return fitted(difference(a.term(), b.term())); }
Symbolic operator*(const Symbolic& a, const Symbolic& b) { return fitted(product(a.term(), b.term())); }
Symbolic operator/(const Symbolic& a, const Symbolic& b) {
  return fitted(divide(a.term(), b.term()).quotient);
}
Symbolic operator%(const Symbolic& a, const Symbolic& b) {
  return fitted(divide(a.term(), b.term()).remainder);
}
Symbolic min(const Symbolic& a, const Symbolic& b) {
  return fitted(path().extremum(a.term(), b.term(), false));
}
Symbolic max(const Symbolic& a, const Symbolic& b) {
  return fitted(path().extremum(a.term(), b.term(), true));
}
Condition operator==(const Symbolic& a, const Symbolic& b) {
  return condition(path().is_zero(difference(a.term(), b.term())));
}
Condition operator>=(const Symbolic& a, const Symbolic& b) { return condition(at_least(a.term(), b.term())); }

Symbolic SymbolicContext::input(const std::string& name, std::int64_t low, std::int64_t high) {
  Explorer::current().note_assumption(low == high ? fmt::format("{} = {}", name, low)
                                                  : fmt::format("{} <= {} <= {}", low, name, high));
  return fitted(Explorer::current().add_input(name, {low, high}));
}

Symbolic SymbolicContext::index(const std::string& name, const Symbolic& count) {
  Symbolic index = fitted(Explorer::current().add_input(name, {0, path().range_of(count.term()).high - 1}));
  Explorer::current().assume((index < count).formula());
  return index;
}

int SymbolicContext::choose(const std::string& name, std::initializer_list<int> values) {
  Explorer& explorer = Explorer::current();
  explorer.note_assumption(fmt::format("{} is one of {}", name, fmt::join(values, ", ")));
  const int value = values.begin()[explorer.pick(values.size())];
  explorer.add_input(name, {value, value});
  return value;
}

void SymbolicContext::assume(const std::string& in_words, const Condition& condition) {
  Explorer::current().note_assumption(in_words);
  Explorer::current().assume(condition.formula());
}

void SymbolicContext::assume_product(const std::string& in_words, std::initializer_list<Symbolic> factors,
                                     std::int64_t limit) {
  Polynomial all(1);
  for (const Symbolic& factor : factors) {
    assume(in_words, factor >= 1);
    all = all * factor.term().value;
  }
  path().bound_product(all, limit);
}

void SymbolicContext::check(const std::string& claim, const Condition& condition, Shown<Symbolic> /*shown*/) {
  Explorer::current().oblige(claim, condition.formula());
}

void SymbolicContext::lemma(const std::string& claim, const Condition& condition, Shown<Symbolic> /*shown*/) {
  if (Explorer::current().oblige(claim, condition.formula())) path().add_fact(condition.formula());
}

}  // namespace exactile::proofs
