#pragma once

#include "core/codes.hpp"
#include "optimized/recipe.hpp"
#include "optimized/simd/target.hpp"

namespace exactile {

/// Loops take a multiple of this many elements: a 512-bit vector of bytes.
constexpr std::size_t kCastBlock = 64;

/// A SIMD loop for one cast, with the data that it runs on.
struct CastLoop {
  using Function = void (*)(const CastLoop&, const Elements&);
  using ByteTable = std::array<std::array<std::uint8_t, 16>, 16>;

  Function run = nullptr;
  std::string_view path;
  Recipe recipe{};
  // For a one-byte source: each code's result, as its top two bytes.
  ByteTable high_bytes{};
  ByteTable low_bytes{};
};

/// Whether it is that built-in format, with no scale.
inline bool is(const Format& format, std::string_view name) {
  return format.name == name && format.scale == 0;
}

/// The fastest loop that serves the cast.
CastLoop make_cast_loop(const Cast& cast, const SimdTarget& target);

// Each of these leaves `run` null if it does not serve the cast, but for the last.
/// The CPU's own conversion instructions, which bypass the rounding core.
CastLoop instruction_loop(const Cast& cast, const SimdTarget& target);
/// From or to an integer, by the CPU's own arithmetic.
CastLoop integer_loop(const Cast& cast, const SimdTarget& target);
/// Looks one-byte codes up in a table that the rounding core filled.
CastLoop table_loop(const Cast& cast, const SimdTarget& target);
CastLoop narrowing_loop(const Cast& cast, const SimdTarget& target);
/// For a cast whose core program is the general one.
CastLoop general_loop(const Cast& cast, const SimdTarget& target);

}  // namespace exactile
