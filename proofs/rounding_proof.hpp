#pragma once

#include "optimized/recipe.hpp"
#include "optimized/recipe_mx.hpp"
#include "proofs/report.hpp"

namespace exactile::proofs {

/// SMT-LIB has the five IEEE 754 modes, and Z3 takes floats with two or more mantissa bits. The source must
/// have 64 bits: narrower ones are swept.
bool can_prove_rounding(const Format& from, const Format& to, Rounding rounding);

/// Proves that `program` gives, for every input, what SMT-LIB's own rounding does for the cast, with the
/// default or the saturating rules for overflow, infinity and NaN. A witness is named `input`, and is the
/// code as a signed number.
Report prove_rounding(const Cast& cast, const CoreProgram& program, const Exporter& exporter = {});

/// Proves that a float64 rounds to nearest even in `to`, an IEEE format, as it does after the core's `to_odd`
/// has cleared `places` bits and the result has been rounded to float32.
Report prove_odd_float(const Format& to, int places, const Exporter& exporter = {});

/// Proves that `recipe` gives the scale that the rule defines, in SMT-LIB's floating point, for every float32
/// magnitude. For `rceil` that is the magnitude after its multiplication.
Report prove_mx_scale(const MxElement& element, ScaleRule rule, const MxRecipe& recipe,
                      const Exporter& exporter = {});

}  // namespace exactile::proofs
