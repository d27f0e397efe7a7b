#pragma once

#include <algorithm>
#include <cstdint>

// Planners are templates on their integer type: `std::int64_t` drives the kernels, and `proofs::Symbolic`
// proves the same code for every shape. So they may branch and use + - * / %, but may not loop over a size.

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

/// What a C++ unsigned or signed integer of this many bits makes of the value.
template <class I>
I wrap_unsigned(const I& a, int bits) {
  const std::int64_t range = std::int64_t{1} << bits;
  return a >= 0 ? a % range : (a % range + range) % range;
}

template <class I>
I wrap_signed(const I& a, int bits) {
  const std::int64_t half = std::int64_t{1} << (bits - 1);
  return wrap_unsigned<I>(a + half, bits) - half;
}

/// Items `begin` up to but not including `end`.
template <class I>
struct Slice {
  I begin;
  I end;

  I size() const { return end - begin; }
};

/// Piece `index` of `total` items cut every `step`; the last may be short, and those after it are empty.
template <class I>
Slice<I> stepped(const I& total, const I& step, const I& index) {
  return {lesser<I>(total, index * step), lesser<I>(total, (index + 1) * step)};
}

}  // namespace exactile
