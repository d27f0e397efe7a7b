#include "proofs/path.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace exactile::proofs {

std::string smt_number(const Big& number) { return number < 0 ? "(- " + (-number).str() + ")" : number.str(); }

Formula Formula::operator!() const {
  return truth ? constant(!*truth) : Formula{"(not " + smt + ")", variables, std::nullopt, if_false, if_true};
}

Formula Formula::operator&(const Formula& other) const {
  if (truth) return *truth ? other : *this;
  if (other.truth) return *other.truth ? *this : other;
  Formula both{fmt::format("(and {} {})", smt, other.smt), variables, std::nullopt, if_true};
  both.variables.insert(other.variables.begin(), other.variables.end());
  both.if_true.insert(both.if_true.end(), other.if_true.begin(), other.if_true.end());
  return both;
}

Polynomial Path::add_variable(std::string name, const Interval& range) {
  variables_.push_back({std::move(name), range});
  return Polynomial(1, {static_cast<int>(variables_.size() - 1)});
}

Term Path::add_input(const std::string& name, const Interval& range) {
  const Polynomial variable = add_variable("|" + name + "|", range);
  return {range.low == range.high ? Polynomial(range.low) : variable, range};
}

void Path::add_fact(const Formula& fact) {
  if (fact.truth.value_or(false)) return;
  facts_.push_back(fact);
  for (const Polynomial& not_negative : fact.if_true) {
    const Big bound = -not_negative.constant_term();
    const auto [known, is_new] = lower_bounds_.emplace(not_negative + Polynomial(bound), bound);
    known->second = std::max(known->second, bound);
  }
}

void Path::bound_product(const Polynomial& product, const Big& limit) {
  const Polynomial room = Polynomial(limit) - product;
  add_fact(at_least_zero({room, evaluate(room)}));
  if (product.terms().size() != 1) return;
  const auto& [monomial, coefficient] = *product.terms().begin();
  const bool all_positive = std::ranges::all_of(monomial, [&](int v) { return variables_[v].range.low >= 1; });
  if (coefficient > 0 && all_positive) product_limits_.emplace_back(monomial, limit / coefficient);
}

Interval Path::evaluate(const Polynomial& polynomial) const {
  Interval sum{0, 0};
  for (const auto& [monomial, coefficient] : polynomial.terms()) {
    Interval product{1, 1};
    for (const int variable : monomial) product = product * variables_[variable].range;
    for (const auto& [bounded, limit] : product_limits_) {
      if (std::ranges::includes(bounded, monomial)) product.high = std::min(product.high, limit);
    }
    sum = sum + product * Interval{coefficient, coefficient};
  }
  return sum;
}

Interval Path::range_of(const Term& term) const {
  Interval range = term.range.meet(evaluate(term.value));
  const Big constant = term.value.constant_term();
  const Polynomial varying = term.value - Polynomial(constant);
  if (const auto low = lower_bounds_.find(varying); low != lower_bounds_.end()) {
    range.low = std::max(range.low, constant + low->second);
  }
  if (const auto high = lower_bounds_.find(Polynomial() - varying); high != lower_bounds_.end()) {
    range.high = std::min(range.high, constant - high->second);
  }
  return range;
}

Formula Path::compare(const char* relation, const Polynomial& polynomial) const {
  Formula formula{fmt::format("({} (+ 0", relation)};
  for (const auto& [monomial, coefficient] : polynomial.terms()) {
    std::string factors;
    for (const int variable : monomial) factors += " " + variables_[variable].name;
    formula.smt += monomial.empty() ? " " + smt_number(coefficient) : fmt::format(" (* {}{})", smt_number(coefficient), factors);
    formula.variables.insert(monomial.begin(), monomial.end());
  }
  formula.smt += " 0) 0)";
  return formula;
}

Formula Path::at_least_zero(const Term& term) const {
  const Interval range = range_of(term);
  if (range.low >= 0 || range.high < 0) return Formula::constant(range.low >= 0);
  Formula formula = compare(">=", term.value);
  formula.if_true = {term.value};
  formula.if_false = {Polynomial(-1) - term.value};
  return formula;
}

Formula Path::is_zero(const Term& term) const {
  const Interval range = range_of(term);
  if (range.low > 0 || range.high < 0) return Formula::constant(false);
  if (range.low == range.high) return Formula::constant(true);
  Formula formula = compare("=", term.value);
  formula.if_true = {term.value, Polynomial() - term.value};
  if (range.low == 0) formula.if_false = {term.value - Polynomial(1)};
  return formula;
}

// A quotient is a fresh variable q with 0 <= a - q·b < b. The solver does far better with that than with `div`.
Polynomial Path::floor_quotient(const Polynomial& a, const Polynomial& b, const Interval& divisor, const Interval& range) {
  if (a.is_constant() && b.is_constant()) return Polynomial(floor_div(a.constant_term(), b.constant_term()));
  if (range.low == range.high) return Polynomial(range.low);
  const auto [entry, is_new] = floor_quotients_.try_emplace({a, b});
  if (is_new) {
    entry->second = add_variable(fmt::format("q!{}", variables_.size()), range);
    const Polynomial remainder = a - entry->second * b;
    variables_.back().definition = compare(">=", remainder) & compare(">", b - remainder);
    lower_bounds_.emplace(remainder - Polynomial(remainder.constant_term()), -remainder.constant_term());
    lower_bounds_.emplace(Polynomial(remainder.constant_term()) - remainder, remainder.constant_term() + 1 - divisor.high);
  }
  return entry->second;
}

Term Path::natural_quotient(const Term& a, const Term& b) {
  const Interval dividend = range_of(a);
  const Interval divisor = range_of(b).meet({1, std::max<Big>(b.range.high, 1)});
  const Interval range{std::max<Big>(dividend.low, 0) / std::max<Big>(divisor.high, 1), dividend.high / divisor.low};

  // (x·c) / (y·c) is x / y for a positive c.
  Polynomial factor = common_factor(a.value, b.value);
  if (evaluate(factor).low < 1) factor = Polynomial(1);
  const Polynomial top = a.value.whole_multiples_of(factor);
  const Polynomial bottom = b.value.whole_multiples_of(factor);

  // (k·b + r) / b is k + r / b. Taken out only where that leaves something simpler.
  const Polynomial whole = top.whole_multiples_of(bottom);
  const Polynomial rest = top - whole * bottom;
  if (rest.terms().empty()) return {whole, range};
  if (!bottom.is_constant()) return {floor_quotient(top, bottom, divisor, range), range};
  const Big unit = bottom.constant_term();
  const Interval rest_range = evaluate(rest);
  const Interval rest_quotient = Interval{floor_div(rest_range.low, unit), floor_div(rest_range.high, unit)}.meet(range + -evaluate(whole));
  return {whole + floor_quotient(rest, bottom, {unit, unit}, rest_quotient), range};
}

Term Path::truncated_quotient(const Term& a, const Term& b) {
  const Interval dividend = range_of(a);
  const Big reach = std::max(abs(dividend.low), abs(dividend.high));
  if (a.value.is_constant() && b.value.is_constant()) {
    const Big quotient = a.value.constant_term() / b.value.constant_term();
    return {Polynomial(quotient), {quotient, quotient}};
  }
  const auto [entry, is_new] = truncated_quotients_.try_emplace({a.value, b.value});
  if (is_new) {
    entry->second = add_variable(fmt::format("q!{}", variables_.size()), {-reach, reach});
    const Polynomial r = a.value - entry->second * b.value;
    const Formula smaller_than_divisor = (compare(">", b.value - r) & compare(">", b.value + r)) |
                                         (compare("<", b.value - r) & compare("<", b.value + r));
    const Formula sign_of_dividend = (compare(">=", a.value) & compare(">=", r)) | (compare("<", a.value) & compare("<=", r));
    variables_.back().definition = smaller_than_divisor & sign_of_dividend;
  }
  return {entry->second, {-reach, reach}};
}

std::string Path::script(const Formula& goal, bool sliced) const {
  std::set<int> used = goal.variables;
  std::string declarations;
  std::string assertions;
  // A definition mentions only earlier variables, so one pass backwards finds all that the goal depends on.
  for (int index = static_cast<int>(variables_.size()) - 1; index >= 0; --index) {
    if (sliced && !used.contains(index)) continue;
    const auto& [name, range, definition] = variables_[index];
    used.insert(index);
    used.insert(definition.variables.begin(), definition.variables.end());
    declarations.insert(0, fmt::format("(declare-const {} Int)\n", name));
    if (!definition.truth) assertions.insert(0, fmt::format("(assert {})\n", definition.smt));
    assertions.insert(0, fmt::format("(assert (<= {} {} {}))\n", smt_number(range.low), name, smt_number(range.high)));
  }
  for (const Formula& fact : facts_) {
    if (std::ranges::includes(used, fact.variables)) assertions += fmt::format("(assert {})\n", fact.smt);
  }
  return fmt::format("{}{}(assert {})\n", declarations, assertions, goal.smt);
}

}  // namespace exactile::proofs
