#pragma once

#include "core/format.hpp"
#include "core/names.hpp"

namespace exactile {

enum class Rounding { nearest_even, nearest_away, toward_zero, up, down, odd, hybrid, stochastic };
constexpr auto names_of(Rounding) {
  return spellings("nearest-even", "nearest-away", "toward-zero", "up", "down", "odd", "hybrid",
                   "stochastic");
}

/// A finite input that rounds past the largest value. `ieee` gives an infinity or the largest value, by mode.
enum class OnOverflow { ieee, saturate, nan, wrap, unspecified };
constexpr auto names_of(OnOverflow) { return spellings("ieee", "saturate", "nan", "wrap", "unspecified"); }

/// An infinite input. Where the target has no infinity, `keep` gives NaN, or failing that the largest value.
enum class OnInfinity { keep, saturate, nan, unspecified };
constexpr auto names_of(OnInfinity) { return spellings("keep", "saturate", "nan", "unspecified"); }

enum class OnNan { nan, zero, opposite_zero, largest, unspecified };
constexpr auto names_of(OnNan) { return spellings("nan", "zero", "opposite-zero", "largest", "unspecified"); }

/// The bits of a NaN result in a format that has many. All keep the input's sign.
enum class NanBits {
  quiet,        // the quiet bit alone
  ones,         // every mantissa bit
  payload,      // the input's top mantissa bits, and the quiet bit
  raw_payload,  // the input's top mantissa bits; if all are zero, a positive quiet NaN
};
constexpr auto names_of(NanBits) { return spellings("quiet", "ones", "payload", "raw-payload"); }

enum class SignedZero { keep, positive };
constexpr auto names_of(SignedZero) { return spellings("keep", "positive"); }

/// A result is flushed if it is subnormal after rounding.
enum class Subnormals { keep, flush_inputs, flush_outputs, flush };
constexpr auto names_of(Subnormals) { return spellings("keep", "flush-inputs", "flush-outputs", "flush"); }

// These three are for a target with no zero and no sign (E8M0).
enum class OnZero { unspecified, smallest, nan };
constexpr auto names_of(OnZero) { return spellings("unspecified", "smallest", "nan"); }
enum class OnUnderflow { smallest, nan };
constexpr auto names_of(OnUnderflow) { return spellings("smallest", "nan"); }
enum class OnNegative { unspecified, magnitude, nan };
constexpr auto names_of(OnNegative) { return spellings("unspecified", "magnitude", "nan"); }

constexpr int kMaxRandomBits = 32;
constexpr int kDefaultRandomBits = 16;

/// Everything that two correct converters may legitimately do differently.
struct Policy {
  Rounding rounding = Rounding::nearest_even;
  int random_bits = kDefaultRandomBits;
  OnOverflow overflow = OnOverflow::ieee;
  OnInfinity infinity = OnInfinity::keep;
  OnNan nan = OnNan::nan;
  NanBits nan_bits = NanBits::quiet;
  bool nan_bits_judged = false;  // otherwise any NaN matches any NaN
  SignedZero signed_zero = SignedZero::keep;
  Subnormals subnormals = Subnormals::keep;
  OnZero zero = OnZero::unspecified;
  OnUnderflow underflow = OnUnderflow::smallest;
  OnNegative negative = OnNegative::unspecified;

  bool operator==(const Policy&) const = default;
  /// Whether the two differ only in what a deterministic converter does not read.
  bool gives_the_bits_of(Policy other) const {
    other.random_bits = random_bits;
    other.nan_bits_judged = nan_bits_judged;
    return other == *this;
  }
  bool flushes_inputs() const {
    return subnormals == Subnormals::flush_inputs || subnormals == Subnormals::flush;
  }
  bool flushes_outputs() const {
    return subnormals == Subnormals::flush_outputs || subnormals == Subnormals::flush;
  }
};

/// One rounding from one format to another.
struct Cast {
  Format from;
  Format to;
  Policy policy;
};

Rounding default_rounding(const Format& to);

/// The cast that applies when no profile is named.
Cast default_cast(const Format& from, const Format& to, bool saturate = false);

}  // namespace exactile
