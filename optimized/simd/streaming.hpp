#pragma once

#include <cstddef>

#include "optimized/simd/target.hpp"

namespace exactile {

constexpr std::size_t kCacheLine = 64;

/// Copies whole cache lines to memory, without the read of each that a usual store starts with.
using StreamLines = void (*)(const std::byte* from, std::byte* to, std::size_t bytes);

/// Null where the CPU has no such store.
StreamLines stream_lines(const SimdTarget& target);
/// Orders the copies so far before any later store.
void finish_streaming();

}  // namespace exactile
