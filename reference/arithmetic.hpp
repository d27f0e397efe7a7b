#pragma once

#include "core/ops/arithmetic.hpp"

namespace exactile::reference {

/// Arithmetic on the codes of one floating-point format of up to 53 bits' precision. Each result is the exact
/// one, rounded once to nearest even.
class Floats {
 public:
  /// `quotient_error` models a divider that is not IEEE's: it moves each finite quotient by that many ulps.
  explicit Floats(std::string_view format, Arithmetic arithmetic = Arithmetic::ieee, int quotient_error = 0);

  Code add(Code a, Code b) const { return apply(Operation::add, a, b); }
  Code subtract(Code a, Code b) const { return apply(Operation::subtract, a, b); }
  Code multiply(Code a, Code b) const { return apply(Operation::multiply, a, b); }
  Code divide(Code a, Code b) const { return apply(Operation::divide, a, b); }
  Code apply(Operation operation, Code a, Code b) const;
  /// a · b + c, for formats of up to 24 bits' precision.
  Code fused_multiply_add(Code a, Code b, Code c) const;

  // The same on unbounded integers: slower, and the definition.
  Code apply_unbounded(Operation operation, Code a, Code b) const;
  Code fused_multiply_add_unbounded(Code a, Code b, Code c) const;

  /// A code of another format, or a whole number, rounded to this one.
  Code from(const Format& format, Code code) const;
  Code from_integer(std::uint64_t number) const;
  /// The value rounded to a whole number and clamped to 0..`most`; 0 if it is not finite.
  Code to_code(Code a, Rounding rounding, Code most) const;

  bool is_finite(Code a) const { return (a & format_.magnitude_mask()) <= format_.largest_code(); }
  bool is_zero(Code a) const { return (a & format_.magnitude_mask()) == 0; }
  /// For values that are not NaN.
  bool less(Code a, Code b) const;
  const Format& format() const { return format_; }

 private:
  Format format_;
  Policy policy_;
  Policy division_policy_;
  int quotient_error_;
};

}  // namespace exactile::reference
