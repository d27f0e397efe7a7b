#pragma once

#include <functional>
#include <string>
#include <vector>

#include "properties/judge/fit.hpp"
#include "reference/exact.hpp"

namespace exactile {

/// A way to get the conversion wrong, precise enough to predict every output. It changes one step of a
/// converter, so two that change different steps can be combined.
struct Hypothesis {
  using Value = reference::Exact<reference::Fixed>;

  Cause cause;
  /// Other formats than those asked for.
  std::optional<Conversion> instead;
  /// Damage done to a finite, non-zero value before it is rounded to `to`.
  std::function<Value(Value, const Format& to)> before;
  /// The mode that is really used for it.
  std::function<Rounding(const Value&, const Cast&)> mode;
  /// Damage done to the result.
  std::function<Code(const Value&, const Format& to, Code result, bool went_up)> after;

  bool explains_specials = false;  // it speaks for NaN and infinite inputs too
  bool ignores_zero_sign = false;  // either zero bears it out
  bool must_hold_everywhere = false;
  bool is_rounding_mode = false;

  bool combines_with(const Hypothesis& other) const;
};

/// The simplest come first.
std::vector<Hypothesis> hypotheses_for(const Conversion& conversion);

/// What a converter with these faults gives.
Code predict(const Conversion& conversion, std::initializer_list<const Hypothesis*> faults, Code input,
             std::uint32_t random);

}  // namespace exactile
