#pragma once

#include "core/ops/blocks.hpp"

namespace exactile {

/// A scale rule as numbers: each adds something to the bits of a float32 magnitude, and keeps the exponent.
struct MxRecipe {
  std::uint64_t addend;
  std::uint64_t max_exponent;
};

/// Under `rceil` the magnitude has already been multiplied by the inverse of the largest element.
inline MxRecipe make_mx_recipe(const MxElement& element, ScaleRule rule) {
  const auto max_exponent = static_cast<std::uint64_t>(element.max_exponent);
  if (rule == ScaleRule::floor) return {0, max_exponent};
  if (rule == ScaleRule::even) return {std::uint64_t{1} << (22 - element.precision_bits), max_exponent};
  return {low_bits(23), rule == ScaleRule::ceil ? max_exponent : 0};
}

}  // namespace exactile
