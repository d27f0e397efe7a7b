#include "optimized/simd/target.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "core/error.hpp"
#include "core/names.hpp"

namespace exactile {

const std::vector<SimdTarget>& simd_targets() {
  static const std::vector<SimdTarget> targets = [] {
    std::vector<SimdTarget> list;
    for (const std::int64_t bit : hwy::SupportedAndGeneratedTargets()) {
      std::string name = bit == HWY_AVX3 ? "avx512" : hwy::TargetName(bit);
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
      hwy::ChosenTarget chosen;
      chosen.Update(bit);
      // A build for a single target has a table of one entry.
      list.push_back(
          {name, std::has_single_bit(static_cast<std::uint64_t>(HWY_TARGETS)) ? 0 : chosen.GetIndex()});
    }
    require(!list.empty(), "this CPU has none of the instruction sets that the kernels were built for");
    return list;
  }();
  return targets;
}

const SimdTarget& best_simd_target() {
  static const char* const named = std::getenv("EXACTILE_SIMD");
  static const SimdTarget& best = named == nullptr
                                      ? simd_targets().front()
                                      : find_named(simd_targets(), named, "value for EXACTILE_SIMD");
  return best;
}

SimdTarget for_rows_of(std::int64_t floats, const SimdTarget& target) {
  return floats <= 8 && target.name == "avx512" ? find_named(simd_targets(), "avx2", "target") : target;
}

}  // namespace exactile
