#include "proofs/checked.hpp"

#include <fmt/core.h>

#include <limits>

namespace exactile::proofs {
namespace {

void require_fit(bool overflowed, Checked a, char operation, Checked b) {
  if (overflowed)
    throw Undefined(kNoOverflow, fmt::format("{} {} {} overflows 64 bits", a.value(), operation, b.value()));
}

}  // namespace

Checked operator+(Checked a, Checked b) {
  std::int64_t sum = 0;
  require_fit(__builtin_add_overflow(a.value_, b.value_, &sum), a, '+', b);
  return sum;
}

Checked operator-(Checked a, Checked b) {
  std::int64_t difference = 0;
  require_fit(__builtin_sub_overflow(a.value_, b.value_, &difference), a, '-', b);
  return difference;
}

Checked operator*(Checked a, Checked b) {
  std::int64_t product = 0;
  require_fit(__builtin_mul_overflow(a.value_, b.value_, &product), a, '*', b);
  return product;
}

Checked operator/(Checked a, Checked b) {
  if (b.value_ == 0) throw Undefined(kNoDivisionByZero, fmt::format("{} is divided by zero", a.value_));
  require_fit(a.value_ == std::numeric_limits<std::int64_t>::min() && b.value_ == -1, a, '/', b);
  return a.value_ / b.value_;
}

}  // namespace exactile::proofs
