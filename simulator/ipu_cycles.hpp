#pragma once

#include <cstdint>

/// Estimated cycles of one IPU worker on its own slice.
namespace exactile::ipu_cycles {

/// Assumed: upstream has no figure for these kernels.
constexpr double elementwise(std::int64_t elements) { return 20 + 2 * static_cast<double>(elements); }

/// optimum-graphcore's estimate for a decompression vertex.
constexpr double decompress(std::int64_t words) { return 100 + 30 * static_cast<double>(words); }

/// Poplibs' estimate (popopsCycleEstimators.cpp) for dividing `blocks` repeats of `length` elements. The
/// other operations are assumed to cost the same.
constexpr double broadcast_core(bool is_half, std::int64_t length, std::int64_t blocks) {
  const auto cycles = [=]() -> std::int64_t {
    if (blocks == 0) return 2;
    if (!is_half) return length % 2 == 1 ? 9 + length * (4 * blocks + 5) : 10 + length / 2 * (6 * blocks + 5);
    if (length % 2 == 0) return 14 + length / 2 * (8 * blocks + 5);
    if (length == 1) return blocks == 1 ? 24 : 20 + 8 * ((blocks + 1) / 2);
    const std::int64_t pairs = length / 2 - 1;
    return 10 + blocks / 2 * (36 + 19 * pairs) + (blocks % 2 == 1 ? 20 + 9 * pairs : 0);
  };
  return static_cast<double>(cycles());
}
constexpr double kBroadcastSliceStep = 17;
/// In the tile's cycles.
constexpr double broadcast_1d_start(bool is_half, bool in_place) {
  return (is_half ? 162 : 132) - (in_place ? 2 : 0);
}
constexpr double broadcast_2d_start(bool in_place) { return in_place ? 9 : 10; }
constexpr double broadcast_2d_row(bool is_half) { return is_half ? 15 : 9; }

}  // namespace exactile::ipu_cycles
