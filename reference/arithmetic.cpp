#include "reference/arithmetic.hpp"

#include "reference/decode.hpp"
#include "reference/round.hpp"

namespace exactile::reference {
namespace {

template <class Int>
Exact<Int> sum(Exact<Int> a, Exact<Int> b) {
  if (a.kind != Kind::finite || b.kind != Kind::finite) {
    const bool cancels = a.kind == b.kind && a.negative != b.negative;
    if (a.kind == Kind::nan || b.kind == Kind::nan || cancels) return {Kind::nan};
    return a.kind == Kind::infinite ? a : b;
  }
  if (a.is_zero() && b.is_zero()) return {.negative = a.negative && b.negative};
  if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
  if (a.binade() < b.binade()) std::swap(a, b);
  if constexpr (std::is_same_v<Int, Fixed>) {
    // That far below the last place of `a`, only the sign of `b` can matter.
    if (b.binade() < a.binade() - 60) b = {Kind::finite, b.negative, 1, a.binade() - 61};
  }
  const int exponent = std::min(a.exponent, b.exponent);
  const Int x = a.significand << (a.exponent - exponent);
  const Int y = b.significand << (b.exponent - exponent);
  if (a.negative == b.negative) return {Kind::finite, a.negative, x + y, exponent};
  return {Kind::finite, x != y && (x > y ? a.negative : b.negative), x > y ? x - y : y - x, exponent};
}

template <class Int>
Exact<Int> product(const Exact<Int>& a, const Exact<Int>& b) {
  const bool infinite = a.kind == Kind::infinite || b.kind == Kind::infinite;
  if (a.kind == Kind::nan || b.kind == Kind::nan || (infinite && (a.is_zero() || b.is_zero())))
    return {Kind::nan};
  return {infinite ? Kind::infinite : Kind::finite, a.negative != b.negative, a.significand * b.significand,
          a.exponent + b.exponent};
}

/// To two bits more than `precision`, and then a bit that is set if anything remains: that rounds as the true
/// quotient does.
template <class Int>
Exact<Int> quotient(const Exact<Int>& a, const Exact<Int>& b, int precision) {
  const bool negative = a.negative != b.negative;
  const bool indeterminate =
      (a.is_zero() && b.is_zero()) || (a.kind == Kind::infinite && b.kind == Kind::infinite);
  if (a.kind == Kind::nan || b.kind == Kind::nan || indeterminate) return {Kind::nan};
  if (a.kind == Kind::infinite || b.is_zero()) return {Kind::infinite, negative};
  if (b.kind == Kind::infinite || a.is_zero()) return {Kind::finite, negative};
  const int shift = precision + 2 + bit_length(b.significand) - bit_length(a.significand);
  const Int dividend = a.significand << shift;
  const Int whole = dividend / b.significand;
  return {Kind::finite, negative, 2 * whole + (whole * b.significand == dividend ? 0 : 1),
          a.exponent - b.exponent - shift - 1};
}

template <class Int>
Code apply_on(const Format& format, const Policy& policy, Operation operation, Code a, Code b) {
  const auto operand = [&](Code code) {
    const bool flushed = policy.flushes_inputs() && is_subnormal_rank(format, code & format.magnitude_mask());
    return decode<Int>(format, flushed ? code & format.sign_bit() : code);
  };
  if (operation == Operation::divide)
    return round(quotient(operand(a), operand(b), format.mantissa_bits + 1), format, policy).code;
  if (operation == Operation::multiply) return round(product(operand(a), operand(b)), format, policy).code;
  return round(sum(operand(a), operand(operation == Operation::subtract ? b ^ format.sign_bit() : b)), format,
               policy)
      .code;
}

template <class Int>
Code fused_on(const Format& format, const Policy& policy, Code a, Code b, Code c) {
  return round(sum(product(decode<Int>(format, a), decode<Int>(format, b)), decode<Int>(format, c)), format,
               policy)
      .code;
}

Code without_nan_sign(const Format& format, Code code) {
  return format.is_nan(code) ? format.nan_code() : code;
}

}  // namespace

Floats::Floats(std::string_view format, Arithmetic arithmetic, int quotient_error)
    : format_(find_format(format)), quotient_error_(quotient_error) {
  if (format_.name == "float16") policy_.overflow = half_overflow(arithmetic);
  division_policy_ = policy_;
  if (format_.name == "float32" && flushes_division(arithmetic))
    division_policy_.subnormals = Subnormals::flush;
}

Code Floats::apply(Operation operation, Code a, Code b) const {
  if (operation != Operation::divide)
    return without_nan_sign(format_, apply_on<Fixed>(format_, policy_, operation, a, b));
  const Code quotient =
      without_nan_sign(format_, apply_on<Fixed>(format_, division_policy_, operation, a, b));
  const Code moved = quotient + quotient_error_;
  return !is_zero(quotient) && is_finite(quotient) && is_finite(moved) ? moved : quotient;
}

Code Floats::apply_unbounded(Operation operation, Code a, Code b) const {
  return without_nan_sign(
      format_, apply_on<Unbounded>(format_, operation == Operation::divide ? division_policy_ : policy_,
                                   operation, a, b));
}

Code Floats::fused_multiply_add(Code a, Code b, Code c) const {
  return without_nan_sign(format_, fused_on<Fixed>(format_, policy_, a, b, c));
}

Code Floats::fused_multiply_add_unbounded(Code a, Code b, Code c) const {
  return without_nan_sign(format_, fused_on<Unbounded>(format_, policy_, a, b, c));
}

Code Floats::from(const Format& format, Code code) const {
  return without_nan_sign(format_, round(decode<Fixed>(format, code), format_, policy_).code);
}

Code Floats::from_integer(std::uint64_t number) const {
  return round(Exact<Fixed>{.significand = number}, format_, policy_).code;
}

Code Floats::to_code(Code a, Rounding rounding, Code most) const {
  static const Format whole = find_format("uint64");
  const Policy policy{.rounding = rounding, .overflow = OnOverflow::saturate};
  return is_finite(a) ? std::min(round(decode<Fixed>(format_, a), whole, policy).code, most) : 0;
}

bool Floats::less(Code a, Code b) const {
  const auto ordinal = [&](Code code) {
    return static_cast<std::int64_t>(code & format_.magnitude_mask()) *
           ((code & format_.sign_bit()) != 0 ? -1 : 1);
  };
  return ordinal(a) < ordinal(b);
}

}  // namespace exactile::reference
