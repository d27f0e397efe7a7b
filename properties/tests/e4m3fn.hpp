#pragma once

#include <algorithm>
#include <cstdint>

// A float32 to E4M3FN converter as a user might write it, with switches for the faults that such code ships
// with.

namespace exactile {

struct Faults {
  bool truncates = false;
  bool ties_away = false;
  bool loses_sticky = false;
  bool loses_sticky_in_subnormals = false;
  bool loses_carry = false;
  bool via_bfloat16 = false;
  bool flushes = false;
  bool oversized_shift = false;
  bool loses_zero_sign = false;
  bool nan_to_largest = false;
  bool saturates = false;
  bool limit_before_rounding = false;
  int bias = 7;
  std::uint32_t largest = 0x7E;
};

inline std::uint8_t to_e4m3fn(std::uint32_t bits, const Faults& f = {}) {
  const std::uint32_t sign = bits >> 24 & 0x80;
  std::uint32_t magnitude = bits & 0x7FFFFFFF;
  if (magnitude > 0x7F800000) return sign | (f.nan_to_largest ? 0x7E : 0x7F);
  if (f.via_bfloat16) magnitude = (magnitude + 0x7FFF + (magnitude >> 16 & 1)) & 0xFFFF0000;
  if (f.limit_before_rounding && magnitude > 0x43E00000) return sign | 0x7F;

  const int exponent = static_cast<int>(magnitude >> 23) - 127 + f.bias;
  std::uint64_t significand = (magnitude & 0x7FFFFF) | (magnitude >= 0x800000 ? 0x800000 : 0);
  int shift = 20 + std::max(1 - exponent, 0);
  shift = f.oversized_shift ? std::max(shift % 32, 1) : std::min(shift, 40);
  if (f.loses_sticky) significand &= ~std::uint64_t{0xFFFF};
  if (f.loses_sticky_in_subnormals && shift > 20) significand = significand >> (shift - 20) << (shift - 20);

  const std::uint64_t half = std::uint64_t{1} << (shift - 1);
  const std::uint64_t dropped = significand & (2 * half - 1);
  std::uint64_t code = (significand >> shift) + 8 * static_cast<std::uint64_t>(std::max(exponent - 1, 0));
  if (!f.truncates && (dropped > half || (dropped == half && (f.ties_away || code % 2 == 1)))) {
    code = f.loses_carry && code % 8 == 7 ? code - 7 : code + 1;
  }
  if (code > f.largest) code = f.saturates ? 0x7E : 0x7F;
  if (f.flushes && exponent < 1) code = 0;
  return code == 0 && f.loses_zero_sign ? 0 : sign | (code & 0x7F);
}

}  // namespace exactile
