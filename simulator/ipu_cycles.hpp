#pragma once

#include <cstdint>

/// Estimated cycles of one IPU worker on its own slice.
namespace exactile::ipu_cycles {

/// Assumed: upstream has no figure for these kernels.
constexpr double elementwise(std::int64_t elements) { return 20 + 2 * static_cast<double>(elements); }

}  // namespace exactile::ipu_cycles
