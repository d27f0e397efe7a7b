#pragma once

#include "optimized/simd/cast_loop.hpp"

namespace exactile {

/// A cast in the fewest instructions, right only for ordinary values: no NaN, say, and nothing past 2^31 on
/// its way to an integer. It watches for the others, and leaves them to the cast's loops.
struct Shortcut {
  /// Takes a multiple of `kCastBlock` elements. Returns how many it got right before it met a doubtful one.
  using Function = std::size_t (*)(const Recipe&, const Elements&);

  Function run = nullptr;
  Recipe recipe{};
};

/// `run` is null if the cast has none.
Shortcut make_shortcut(const Cast& cast, const SimdTarget& target);

}  // namespace exactile
