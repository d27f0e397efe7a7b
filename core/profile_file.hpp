#pragma once

#include <toml++/toml.h>

#include "core/files.hpp"
#include "core/profile.hpp"

// Reading profiles. What a profile then means is in profile.cpp.

namespace exactile {

/// Checked, with every name in its one spelling, and with the rules of the profile that it extends in front.
struct Profile::Rules {
  toml::array covers;
  toml::array rules;  // every one that matches applies, in order
};

/// Calls `visit(key, field)` for each field of a policy that a rule can set.
template <class Visit>
void for_each_policy_field(Policy& policy, Visit visit) {
  visit("overflow", policy.overflow);
  visit("infinity", policy.infinity);
  visit("nan", policy.nan);
  visit("nan_bits", policy.nan_bits);
  visit("signed_zero", policy.signed_zero);
  visit("subnormals", policy.subnormals);
  visit("zero", policy.zero);
  visit("underflow", policy.underflow);
  visit("negative", policy.negative);
}

}  // namespace exactile
