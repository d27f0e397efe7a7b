#include "proofs/path.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace exactile::proofs {
namespace {

Formula at_least(const Polynomial& a, const Polynomial& b) { return Formula::not_negative(a - b); }

}  // namespace

Polynomial Path::add_variable(std::string name, const Interval& range) {
  variables_.push_back({std::move(name), range});
  return Polynomial(1, {static_cast<int>(variables_.size() - 1)});
}

Term Path::add_input(const std::string& name, const Interval& range) {
  const Polynomial variable = add_variable(name, range);
  return {range.low == range.high ? Polynomial(range.low) : variable, range};
}

void Path::add_fact(const Formula& fact) {
  if (fact.is(true)) return;
  if (fact.kind == Formula::Kind::all && !fact.parts.empty()) {
    for (const Formula& part : fact.parts) add_fact(part);
    return;
  }
  facts_.push_back(fact);
  if (fact.kind != Formula::Kind::not_negative) return;
  const Big bound = -fact.polynomial.constant_term();
  const auto [known, is_new] = lower_bounds_.emplace(fact.polynomial + Polynomial(bound), bound);
  known->second = std::max(known->second, bound);
}

void Path::bound_product(const Polynomial& product, const Big& limit) {
  const Polynomial room = Polynomial(limit) - product;
  add_fact(at_least_zero({room, evaluate(room)}));
  if (product.terms().size() != 1) return;
  const auto& [monomial, coefficient] = *product.terms().begin();
  const bool all_positive =
      std::ranges::all_of(monomial, [&](int v) { return variables_[v].range.low >= 1; });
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
  if (const auto high = lower_bounds_.find(-varying); high != lower_bounds_.end()) {
    range.high = std::min(range.high, constant - high->second);
  }
  return range;
}

Formula Path::at_least_zero(const Term& term) const {
  const Interval range = range_of(term);
  if (range.low >= 0 || range.high < 0) return Formula::constant(range.low >= 0);
  return Formula::not_negative(term.value);
}

Formula Path::is_zero(const Term& term) const {
  const Interval range = range_of(term);
  if (range.low > 0 || range.high < 0) return Formula::constant(false);
  if (range.low == range.high) return Formula::constant(true);
  return at_least_zero(term) & at_least_zero({-term.value, -range});
}

Term Path::extremum(const Term& a, const Term& b, bool greatest) {
  const Interval left = range_of(a);
  const Interval right = range_of(b);
  const Interval gap = range_of({a.value - b.value, left + -right});
  if (gap.low >= 0 || gap.high <= 0) return (gap.low >= 0) == greatest ? a : b;

  const auto pick = [&](const Big& x, const Big& y) { return greatest ? std::max(x, y) : std::min(x, y); };
  const Interval range{pick(left.low, right.low), pick(left.high, right.high)};
  const auto [entry, is_new] = extrema_.try_emplace({a.value, b.value, greatest});
  if (is_new) {
    const Polynomial m = entry->second = add_variable(fmt::format("m!{}", variables_.size()), range);
    const auto reaches = [&](const Polynomial& x, const Polynomial& y) {
      return greatest ? at_least(x, y) : at_least(y, x);
    };
    variables_.back().definition =
        reaches(m, a.value) & reaches(m, b.value) & (reaches(a.value, m) | reaches(b.value, m));
  }
  return {entry->second, range};
}

// A quotient is a fresh variable q with 0 <= a - q·b < b. The solver does far better with that than with
// `div`.
Polynomial Path::floor_quotient(const Polynomial& a, const Polynomial& b, const Interval& divisor,
                                const Interval& range) {
  if (a.is_constant() && b.is_constant()) return Polynomial(floor_div(a.constant_term(), b.constant_term()));
  if (range.low == range.high) return Polynomial(range.low);
  const auto [entry, is_new] = floor_quotients_.try_emplace({a, b});
  if (is_new) {
    entry->second = add_variable(fmt::format("q!{}", variables_.size()), range);
    const Polynomial remainder = a - entry->second * b;
    variables_.back().definition = Formula::not_negative(remainder) & !at_least(remainder, b);
    lower_bounds_.emplace(remainder - Polynomial(remainder.constant_term()), -remainder.constant_term());
    lower_bounds_.emplace(Polynomial(remainder.constant_term()) - remainder,
                          remainder.constant_term() + 1 - divisor.high);
  }
  return entry->second;
}

Term Path::natural_quotient(const Term& a, const Term& b) {
  const Interval dividend = range_of(a);
  const Interval divisor = range_of(b).meet({1, std::max<Big>(b.range.high, 1)});
  const Interval range{std::max<Big>(dividend.low, 0) / std::max<Big>(divisor.high, 1),
                       dividend.high / divisor.low};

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
  const Interval rest_quotient =
      Interval{floor_div(rest_range.low, unit), floor_div(rest_range.high, unit)}.meet(range +
                                                                                       -evaluate(whole));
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
    const Formula smaller_than_divisor = ((!at_least(r, b.value)) & (!at_least(-r, b.value))) |
                                         ((!at_least(b.value, r)) & (!at_least(b.value, -r)));
    const Formula sign_of_dividend =
        (at_least(a.value, {}) & at_least(r, {})) | (at_least({}, a.value) & at_least({}, r));
    variables_.back().definition = smaller_than_divisor & sign_of_dividend;
  }
  return {entry->second, {-reach, reach}};
}

Query Path::query(const Formula& goal, bool sliced) const {
  Query query{{goal}, goal.variables()};
  // A definition mentions only earlier variables, so one pass backwards finds all that the goal depends on.
  for (int index = static_cast<int>(variables_.size()) - 1; index >= 0; --index) {
    if (sliced && !query.variables.contains(index)) continue;
    query.variables.insert(index);
    query.variables.merge(variables_[index].definition.variables());
    query.assertions.push_back(variables_[index].definition);
  }
  for (const Formula& fact : facts_) {
    if (std::ranges::includes(query.variables, fact.variables())) query.assertions.push_back(fact);
  }
  std::ranges::reverse(query.assertions);
  return query;
}

}  // namespace exactile::proofs
