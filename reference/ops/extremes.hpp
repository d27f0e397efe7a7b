#pragma once

#include <optional>
#include <utility>

#include "core/codes.hpp"
#include "reference/arithmetic.hpp"

namespace exactile::reference {

/// The least and the greatest of some values, unless one is not finite. Of +0 and -0, the first wins, as in
/// Glow.
inline std::optional<std::pair<Code, Code>> extremes(const Floats& floats, const std::byte* values,
                                                     std::int64_t count) {
  const int bytes = floats.format().bytes();
  Code low = load_code(values, 0, bytes);
  Code high = low;
  for (std::int64_t i = 0; i < count; ++i) {
    const Code x = load_code(values, i, bytes);
    if (!floats.is_finite(x)) return std::nullopt;
    if (floats.less(x, low)) low = x;
    if (floats.less(high, x)) high = x;
  }
  return std::pair{low, high};
}

}  // namespace exactile::reference
