#pragma once

#include <z3++.h>

#include <array>
#include <cstdint>
#include <utility>

#include "optimized/recipe.hpp"
#include "optimized/recipe_mx.hpp"

// The rounding core on solver bit-vectors. Each operation is what the core asks of a lane.

namespace exactile::proofs::lanes {

/// It only builds terms. They are solved from their text, in a fresh context.
inline z3::context& context() {
  thread_local z3::context own;
  return own;
}

struct Bit {
  z3::expr value;

  Bit operator&(const Bit& other) const { return {value && other.value}; }
  Bit operator|(const Bit& other) const { return {value || other.value}; }
  Bit operator!() const { return {!value}; }
};

template <int kWidth>
struct BitVector {
  using Mask = Bit;
  static constexpr int kBits = kWidth;

  z3::expr value;

  BitVector(z3::expr expression) : value(std::move(expression)) {}
  BitVector(std::uint64_t constant) : value(context().bv_val(constant & low_bits(kBits), kBits)) {}

  BitVector operator+(const BitVector& b) const { return value + b.value; }
  BitVector operator-(const BitVector& b) const { return value - b.value; }
  BitVector operator&(const BitVector& b) const { return value & b.value; }
  BitVector operator|(const BitVector& b) const { return value | b.value; }
  BitVector operator^(const BitVector& b) const { return value ^ b.value; }
  BitVector operator<<(const BitVector& count) const { return z3::shl(value, count.value); }
  BitVector operator>>(const BitVector& count) const { return z3::lshr(value, count.value); }
  Bit operator==(const BitVector& b) const { return {value == b.value}; }

  friend Bit less(const BitVector& a, const BitVector& b) { return {z3::slt(a.value, b.value)}; }
  friend Bit above(const BitVector& a, const BitVector& b) { return {z3::ugt(a.value, b.value)}; }
  friend BitVector select(const Bit& mask, const BitVector& a, const BitVector& b) {
    return z3::ite(mask.value, a.value, b.value);
  }
  friend BitVector least(const BitVector& a, const BitVector& b) { return select(less(a, b), a, b); }
  friend BitVector most(const BitVector& a, const BitVector& b) { return select(less(a, b), b, a); }
  friend BitVector is_nonzero(const BitVector& a) { return select(a == 0, BitVector(0), BitVector(1)); }
  friend std::pair<BitVector, BitVector> split(const BitVector& a, const BitVector& places) {
    return {a >> places, a << (BitVector(kBits) - places)};
  }
  friend BitVector nearest(const BitVector& a, int places, const BitVector& more) {
    return ((a >> (more + (places - 1))) + 1) >> 1;
  }
  friend BitVector parity(const BitVector& a, int places, const BitVector& more) {
    return (a >> (more + places)) & 1;
  }
  friend BitVector excess(const BitVector& a, const BitVector& b) { return most(a - b, BitVector(0)); }

  friend BitVector leading_zeros(const BitVector& a) {
    BitVector count = kBits;
    for (int bit = 0; bit < kBits; ++bit)
      count = select(Bit{a.value.extract(bit, bit) == 1}, BitVector(kBits - 1 - bit), count);
    return count;
  }
  friend BitVector lookup(const std::array<std::uint8_t, 16>& table, const BitVector& index) {
    BitVector entry = 0;
    for (std::size_t i = 0; i < table.size(); ++i) entry = select(index == i, BitVector(table[i]), entry);
    return entry;
  }
  /// Another lane may or may not call for the rare way, so both must be right.
  template <class Rare>
  friend BitVector if_any(const Bit& mask, const BitVector& usual, Rare rare) {
    return select(mask | Bit{context().bool_const("another lane is rare")}, rare(), usual);
  }
};

/// All ones where the bit holds, at whatever width it is used.
struct Ones {
  Bit bit;

  template <int kWidth>
  operator BitVector<kWidth>() const {
    return select(bit, BitVector<kWidth>(~std::uint64_t{0}), BitVector<kWidth>(0));
  }
};
inline Ones ones(const Bit& bit) { return {bit}; }

#include "optimized/rounding_core-inl.hpp"
#include "optimized/rounding_core_mx-inl.hpp"

}  // namespace exactile::proofs::lanes
