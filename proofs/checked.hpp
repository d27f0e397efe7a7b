#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace exactile::proofs {

constexpr const char* kNoOverflow = "no overflow";
constexpr const char* kNoDivisionByZero = "no division by zero";

/// Beside one of these, C++ computes an `int64_t` as a float or without its sign, which a proof would not
/// follow: `n * 1.25`, or `(a - b) / sizeof(float)`.
template <class T>
concept OtherArithmetic =
    std::floating_point<T> || (std::unsigned_integral<T> && sizeof(T) >= sizeof(std::int64_t));

/// An operation whose result C++ leaves undefined.
struct Undefined : std::runtime_error {
  Undefined(const char* broken_claim, const std::string& what)
      : std::runtime_error(what), claim(broken_claim) {}
  const char* claim;
};

/// What a comparison of `Checked` values gives. It is used as a `Condition` is.
class Truth {
 public:
  Truth(bool value) : value_(value) {}

  explicit operator bool() const { return value_; }
  friend Truth operator&(Truth a, Truth b) { return a.value_ && b.value_; }
  friend Truth operator|(Truth a, Truth b) { return a.value_ || b.value_; }
  friend Truth operator!(Truth a) { return !a.value_; }

 private:
  bool value_;
};

/// The machine's own `int64_t` arithmetic, throwing where it would be undefined. Witnesses are replayed on
/// it.
class Checked {
 public:
  Checked(std::int64_t value = 0) : value_(value) {}
  Checked(OtherArithmetic auto) = delete;

  std::int64_t value() const { return value_; }

  friend Checked operator+(Checked a, Checked b);
  friend Checked operator-(Checked a, Checked b);
  friend Checked operator*(Checked a, Checked b);
  friend Checked operator/(Checked a, Checked b);
  friend Checked operator%(Checked a, Checked b) { return a - a / b * b; }
  friend Checked operator-(Checked a) { return 0 - a; }
  Checked& operator+=(Checked b) { return *this = *this + b; }
  Checked& operator-=(Checked b) { return *this = *this - b; }
  Checked& operator*=(Checked b) { return *this = *this * b; }
  Checked& operator/=(Checked b) { return *this = *this / b; }

  friend Checked min(Checked a, Checked b) { return std::min(a.value_, b.value_); }
  friend Checked max(Checked a, Checked b) { return std::max(a.value_, b.value_); }

  friend Truth operator==(Checked a, Checked b) { return a.value_ == b.value_; }
  friend Truth operator!=(Checked a, Checked b) { return a.value_ != b.value_; }
  friend Truth operator<(Checked a, Checked b) { return a.value_ < b.value_; }
  friend Truth operator<=(Checked a, Checked b) { return a.value_ <= b.value_; }
  friend Truth operator>(Checked a, Checked b) { return a.value_ > b.value_; }
  friend Truth operator>=(Checked a, Checked b) { return a.value_ >= b.value_; }

 private:
  std::int64_t value_;
};

}  // namespace exactile::proofs
