#pragma once

#include "core/codes.hpp"
#include "properties/judge/observation.hpp"

namespace exactile {

/// Spares a long dump most calls of the reference. Inputs that share their top bits, and agree on whether the
/// rest are zero, form a bucket. Where a monotone rounding gives one result at both ends of a bucket, it
/// gives it throughout, so an output found right for one input there is right for all.
class KnownOutputs {
 public:
  explicit KnownOutputs(const Conversion& conversion);

  /// The first position from `first` on whose output is not known to be right.
  std::size_t next_unknown(const std::byte* in, const std::byte* out, std::size_t first,
                           std::size_t count) const;

  /// Takes note of an observation that is exactly right. True if it is the first in its bucket.
  bool learn(const Observation& right);

 private:
  std::size_t bucket_of(Code input) const {
    return 2 * (input >> shift_) + ((input & low_bits(shift_)) != 0 ? 1 : 0);
  }

  const Conversion& conversion_;
  int shift_;
  int entry_bytes_;  // wider than an output where that can be, so that all ones means none
  Bytes entries_;
  std::vector<bool> is_tried_;
};

}  // namespace exactile
