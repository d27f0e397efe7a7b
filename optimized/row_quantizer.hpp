#pragma once

#include <optional>
#include <vector>

#include "core/ops/scatter.hpp"
#include "optimized/converter.hpp"
#include "optimized/simd/op_loops.hpp"

namespace exactile {

/// The scatter's arithmetic: widen, scale, add the zero point, narrow. To a float, it chains two
/// loops through a buffer that stays in the first-level cache.
class RowQuantizer {
 public:
  /// Scales and zero points as float32.
  struct Channels {
    std::int64_t columns = 0;
    std::vector<float> scales;
    std::vector<float> zero_points;
  };

  /// `op` must outlive it.
  RowQuantizer(const Scatter& op, const SimdTarget& target);

  void widen(const std::byte* scales, const std::byte* zero_points, std::int64_t columns,
             Channels& into) const;
  /// Pitches are in elements. The next call's rows lie `to_next` past these, and are prefetched.
  void operator()(const Channels& channels, std::int64_t rows, const std::byte* in, std::int64_t in_pitch,
                  std::byte* out, std::int64_t out_pitch, std::int64_t to_next = 0) const;

 private:
  void run(const Channels& channels, std::int64_t first_column, const simd::ChannelRows& part) const;

  const SimdTarget& target_;
  simd::ChannelRule rule_;
  Converter widen_scales_;
  std::optional<Converter> widen_zero_points_;
  std::optional<Converter> narrow_;
};

}  // namespace exactile
