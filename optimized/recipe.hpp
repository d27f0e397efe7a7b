#pragma once

#include <array>
#include <cstdint>

#include "core/policy.hpp"

namespace exactile {

/// A value for positive inputs, then one for negative.
using BySign = std::array<std::uint64_t, 2>;

/// A cast boiled down to the numbers that the rounding core reads, for lanes of one width.
struct Recipe {
  struct Source {
    Family family;
    int mantissa_bits;
    std::uint64_t mask;
    std::uint64_t sign;
    std::uint64_t magnitude_mask;
    std::uint64_t lowest_normal_field;  // 1, or 0 in a format without subnormals
    std::int64_t exponent_offset;       // from the exponent field to the weight of the last mantissa bit
    std::uint64_t flush_below;          // smaller magnitudes read as zero
    // These two are out of reach where the format has no such code.
    std::uint64_t infinite_magnitude;
    std::uint64_t nan_above_magnitude;
    std::uint64_t lone_nan;  // the code of a NaN that stands in for -0, or else 0
  } from;

  struct Target {
    Family family;
    int bits;
    int mantissa_bits;
    std::uint64_t mask;
    std::uint64_t sign;
    std::int64_t min_exponent;
    std::int64_t max_exponent;
    bool has_zero;
    bool wraps;
    BySign largest_rank;
    std::uint64_t flush_below;  // smaller ranks become zero
    bool drops_zero_sign;
  } to;

  // Deterministic modes take the upper neighbour if fraction > threshold - (rank & parity).
  Rounding rounding;
  BySign threshold;
  std::uint64_t parity;
  int random_bits;

  BySign on_overflow;
  BySign on_infinity;
  BySign on_nan;
  bool keeps_payload;
  std::uint64_t on_empty_payload;  // 0 if an empty payload needs no stand-in

  // For a target without zero.
  std::uint64_t on_zero;
  std::uint64_t on_underflow;
  bool overflows_unrounded;
  bool rejects_negatives;

  // For `narrow`.
  std::uint64_t target_lowest_field;  // the source's exponent field at the target's smallest normal value
  std::uint64_t largest_plain_rank;   // ranks up to this come from finite inputs, and do not overflow
  bool narrows_to_even;               // `even_rank` serves
  bool carries_to_infinity;           // in `halve`, only NaN needs care, and it keeps its sign
};

Recipe make_recipe(const Cast& cast, int lane_bits);

/// A float64 that is rounded to odd above this many bits is a float32, unless that would be subnormal. It
/// still rounds as it did to a format of 16 bits or fewer. Bfloat16 has such subnormals, and needs the
/// second.
constexpr int kBitsUnderOddFloat = 31;
constexpr int kBitsUnderOddBfloat = 40;

/// The ways through the rounding core. All but `general` are from one float to a narrower one.
enum class CorePath {
  general,
  narrow,
  fold,   // `narrow`, after folding the source into half its width
  halve,  // the target is the top half of the source, as bfloat16 is of float32
};
constexpr auto names_of(CorePath) { return spellings("general", "narrow", "fold", "halve"); }

struct CoreProgram {
  CorePath path;
  int lane_bits;
  Recipe recipe;
};

/// The shortest way that serves the cast. The SIMD loops run it, and the proofs are about it.
CoreProgram core_program(const Cast& cast);

}  // namespace exactile
