#pragma once

#include <algorithm>

// Planners are templates on their integer type: `std::int64_t` drives the kernels, and `proofs::Symbolic` proves
// the same code for every shape. So they may branch and use + - * / %, but may not loop over a size.

namespace exactile {

template <class I>
I lesser(const I& a, const I& b) {
  using std::min;
  return min(a, b);
}

template <class I>
I greater(const I& a, const I& b) {
  using std::max;
  return max(a, b);
}

template <class I, class Divisor>
I ceil_div(const I& a, const Divisor& b) {
  return (a + (b - 1)) / b;
}

template <class I, class Unit>
I round_up(const I& a, const Unit& unit) {
  return ceil_div(a, unit) * unit;
}

/// Items `begin` up to but not including `end`.
template <class I>
struct Slice {
  I begin;
  I end;

  I size() const { return end - begin; }
};

}  // namespace exactile
