#pragma once

#include <cstdint>
#include <memory>

#include "proofs/checked.hpp"

namespace exactile::proofs {

struct Term;
struct Formula;

/// A statement about symbolic integers. Using it as a `bool` splits the proof into both cases, so `if`, `?:`,
/// `&&` and `||` mean what they do in C++. `&`, `|` and `!` combine statements without a split.
class Condition {
 public:
  Condition(bool value);
  explicit Condition(std::shared_ptr<const Formula> formula) : formula_(std::move(formula)) {}

  explicit operator bool() const;
  const Formula& formula() const { return *formula_; }

  friend Condition operator&(const Condition& a, const Condition& b);
  friend Condition operator|(const Condition& a, const Condition& b);
  friend Condition operator!(const Condition& a);

 private:
  std::shared_ptr<const Formula> formula_;
};

/// An `int64_t` that stands for every value at once. Each operation must be proved not to overflow or divide
/// by zero. It lives only inside one call of a proof's body.
class Symbolic {
 public:
  Symbolic(std::int64_t value = 0);
  Symbolic(OtherArithmetic auto) = delete;
  explicit Symbolic(std::shared_ptr<const Term> term) : term_(std::move(term)) {}

  const Term& term() const { return *term_; }

  friend Symbolic operator+(const Symbolic& a, const Symbolic& b);
  friend Symbolic operator-(const Symbolic& a, const Symbolic& b);
  friend Symbolic operator*(const Symbolic& a, const Symbolic& b);
  friend Symbolic operator/(const Symbolic& a, const Symbolic& b);
  friend Symbolic operator%(const Symbolic& a, const Symbolic& b);
  friend Symbolic operator-(const Symbolic& a) { return 0 - a; }
  Symbolic& operator+=(const Symbolic& b) { return *this = *this + b; }
  Symbolic& operator-=(const Symbolic& b) { return *this = *this - b; }
  Symbolic& operator*=(const Symbolic& b) { return *this = *this * b; }
  Symbolic& operator/=(const Symbolic& b) { return *this = *this / b; }

  /// These two do not split the proof. Call them unqualified, after `using std::min`.
  friend Symbolic min(const Symbolic& a, const Symbolic& b);
  friend Symbolic max(const Symbolic& a, const Symbolic& b);

  friend Condition operator==(const Symbolic& a, const Symbolic& b);
  friend Condition operator>=(const Symbolic& a, const Symbolic& b);
  friend Condition operator!=(const Symbolic& a, const Symbolic& b) { return !(a == b); }
  friend Condition operator<=(const Symbolic& a, const Symbolic& b) { return b >= a; }
  friend Condition operator<(const Symbolic& a, const Symbolic& b) { return !(a >= b); }
  friend Condition operator>(const Symbolic& a, const Symbolic& b) { return !(b >= a); }

 private:
  std::shared_ptr<const Term> term_;
};

}  // namespace exactile::proofs
