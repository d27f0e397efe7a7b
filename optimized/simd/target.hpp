#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace exactile {

/// An instruction set that the loops were compiled for.
struct SimdTarget {
  std::string name;
  std::size_t dispatch_index;
};

/// Those that this CPU can run, best first.
const std::vector<SimdTarget>& simd_targets();
/// The first of those, or the one that the environment variable EXACTILE_SIMD names.
const SimdTarget& best_simd_target();
/// The target itself; or AVX2 in place of AVX-512, if a row of floats would half fill those vectors at most.
SimdTarget for_rows_of(std::int64_t floats, const SimdTarget& target);

}  // namespace exactile

/// The version for one target of a function that was given to HWY_EXPORT.
#define EXACTILE_DISPATCH(function, target) (*HWY_DISPATCH_TABLE(function)[(target).dispatch_index])
