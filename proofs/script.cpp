#include "proofs/script.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace exactile::proofs {
namespace {

Monomial without(const Monomial& whole, const Monomial& part) {
  Monomial rest;
  std::ranges::set_difference(whole, part, std::back_inserter(rest));
  return rest;
}

class Writer {
 public:
  Writer(const Path& path, bool linear) : path_(path), linear_(linear) {}

  void declare(const Monomial& monomial) { declared_.insert(monomial); }
  const std::set<Monomial>& declared() const { return declared_; }
  void add(const Formula& formula) {
    if (!formula.is(true)) assertions_ += "(assert " + text(formula) + ")\n";
  }

  std::string finish() {
    std::string script;
    for (const Monomial& monomial : declared_) {
      const auto [low, high] = path_.evaluate(Polynomial(1, monomial));
      script += fmt::format("(declare-const {0} Int)\n(assert (<= {1} {0} {2}))\n", symbol(monomial),
                            smt_number(low), smt_number(high));
    }
    return script + assertions_;
  }

 private:
  std::string symbol(const Monomial& monomial) const {
    std::string name;
    for (const int variable : monomial) name += (name.empty() ? "|" : "*") + path_.name_of(variable);
    return name + "|";
  }

  std::string text(const Monomial& monomial, const Big& coefficient) {
    if (monomial.empty()) return smt_number(coefficient);
    std::vector<std::string> factors;
    if (coefficient != 1) factors.push_back(smt_number(coefficient));
    if (linear_) {
      declare(monomial);
      factors.push_back(symbol(monomial));
    } else {
      for (const int variable : monomial) factors.push_back(symbol({variable}));
    }
    return apply("*", factors);
  }

  std::string text(const Formula& formula) {
    if (formula.is(true) || formula.is(false)) return formula.is(true) ? "true" : "false";
    std::vector<std::string> parts;
    for (const Formula& part : formula.parts) parts.push_back(text(part));
    if (!parts.empty()) return apply(formula.kind == Formula::Kind::all ? "and" : "or", parts);
    for (const auto& [monomial, coefficient] : formula.polynomial.terms())
      parts.push_back(text(monomial, coefficient));
    return "(>= " + apply("+", parts) + " 0)";
  }

  static std::string apply(const char* operation, const std::vector<std::string>& operands) {
    return operands.size() == 1 ? operands[0] : fmt::format("({} {})", operation, fmt::join(operands, " "));
  }

  const Path& path_;
  bool linear_;
  std::set<Monomial> declared_;
  std::string assertions_;
};

Writer start(const Path& path, const Query& query, bool linear) {
  Writer writer(path, linear);
  for (const int variable : query.variables) writer.declare({variable});
  for (const Formula& assertion : query.assertions) writer.add(assertion);
  return writer;
}

/// p >= 0 implies p · (factor - its least value) >= 0.
Formula keeps_sign(const Path& path, const Polynomial& p, const Monomial& factor) {
  const Polynomial multiplier(1, factor);
  return (!Formula::not_negative(p)) |
         Formula::not_negative(p * (multiplier - Polynomial(path.evaluate(multiplier).low)));
}

/// Multiplies each comparison by whatever turns one of its terms into a product that the query has.
void add_scaled_comparisons(const Path& path, const Query& query, Writer& writer) {
  std::set<Polynomial> comparisons;
  for (const Formula& assertion : query.assertions) assertion.collect_polynomials(comparisons);
  for (const int variable : query.variables) {
    const Polynomial alone(1, {variable});
    comparisons.insert(alone - Polynomial(path.evaluate(alone).low));
  }
  const std::set<Monomial> products = writer.declared();
  for (const Polynomial& comparison : comparisons) {
    std::set<Monomial> factors;
    for (const auto& [term, coefficient] : comparison.terms()) {
      for (const Monomial& product : products) {
        if (!term.empty() && product.size() > term.size() && std::ranges::includes(product, term))
          factors.insert(without(product, term));
      }
    }
    for (const Monomial& factor : factors) writer.add(keeps_sign(path, comparison, factor));
  }
}

/// Orders f·x and f·y as x and y are ordered, for each two products that share a factor f.
void add_shared_factors(const Path& path, const std::set<Monomial>& products, Writer& writer) {
  const auto order = [&](const Polynomial& difference, const Monomial& factor) {
    for (const Polynomial& p : {difference, -difference}) {
      writer.add(keeps_sign(path, p, factor));
      writer.add(keeps_sign(path, p - Polynomial(1), factor));
    }
  };
  for (auto a = products.begin(); a != products.end(); ++a) {
    for (auto b = std::next(a); b != products.end(); ++b) {
      Monomial shared;
      std::ranges::set_intersection(*a, *b, std::back_inserter(shared));
      if (!shared.empty())
        order(Polynomial(1, without(*a, shared)) - Polynomial(1, without(*b, shared)), shared);
    }
  }
}

}  // namespace

std::string smt_number(const Big& number) {
  return number < 0 ? "(- " + (-number).str() + ")" : number.str();
}

std::string exact_script(const Path& path, const Query& query) { return start(path, query, false).finish(); }

std::string linear_script(const Path& path, const Query& query, bool deep) {
  Writer writer = start(path, query, true);
  const std::set<Monomial> products = writer.declared();
  add_scaled_comparisons(path, query, writer);
  add_shared_factors(path, deep ? std::set(writer.declared()) : products, writer);
  return writer.finish();
}

}  // namespace exactile::proofs
