#pragma once

#include <memory>

#include "core/conversion.hpp"

namespace exactile::faults {

/// The mistakes of hand-written converters. With none, `soft_convert` rounds to nearest even.
struct Flaws {
  enum Ties { to_even, away, upward, toward_zero };
  enum Carry { carries, wraps, stalls };
  enum NanResult { to_nan, to_infinity, to_zero, to_largest };

  bool truncates = false;
  Ties ties = to_even;
  int dropped_bits_seen = 128;
  Carry carry = carries;
  const char* via = nullptr;  // a format that it rounds to first

  bool flushes_results = false;
  bool flushes_inputs = false;
  bool subnormals_have_hidden_one = false;
  int shift_modulus = 0;
  bool loses_zero_sign = false;
  bool keeps_zero_sign = false;  // where that code is NaN
  NanResult nan = to_nan;
  bool misses_low_payloads = false;
  bool swaps_saturation = false;
  bool limits_before_rounding = false;
  bool saturates_infinity = false;
  int bias_error = 0;
  Code largest_code = 0;
  const char* reads_as = nullptr;
  const char* writes_as = nullptr;
  bool negates_scale = false;
};

/// From any format with zero to a regular floating one. It shares no code with the reference or the kernels.
class SoftConverter {
 public:
  SoftConverter(const Conversion& conversion, const Flaws& flaws);

  /// With `noise`, a fraction of 2^64, it rounds stochastically.
  Code operator()(Code input, std::optional<std::uint64_t> noise = {}) const;

 private:
  Format from_;
  Format to_;
  bool saturates_;
  Flaws flaws_;
  std::shared_ptr<const SoftConverter> first_step_;
};

}  // namespace exactile::faults
