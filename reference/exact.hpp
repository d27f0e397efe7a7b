#pragma once

#include <boost/multiprecision/cpp_int.hpp>

#include "core/format.hpp"

namespace exactile::reference {

/// The models are written once, on either integer. The unbounded one is the definition; the fixed one is
/// fast, and a law of the suite holds it to the same results.
using Unbounded =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;
using Fixed = boost::multiprecision::double_limb_type;
static_assert(sizeof(Fixed) == 16);

inline int bit_length(const Unbounded& n) { return n == 0 ? 0 : static_cast<int>(msb(n)) + 1; }
inline int bit_length(Fixed n) {
  const auto high = static_cast<std::uint64_t>(n >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<std::uint64_t>(n));
}

enum class Kind { finite, infinite, nan };

/// ±significand · 2^exponent. No host floating-point arithmetic touches it.
template <class Int>
struct Exact {
  Kind kind = Kind::finite;
  bool negative = false;
  Int significand = 0;
  int exponent = 0;

  bool is_zero() const { return kind == Kind::finite && significand == 0; }
  /// floor(log2 |x|), for a finite value that is not zero.
  int binade() const { return bit_length(significand) - 1 + exponent; }
};

}  // namespace exactile::reference
