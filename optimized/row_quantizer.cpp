#include "optimized/row_quantizer.hpp"

#include <algorithm>
#include <utility>

namespace exactile {
namespace {

constexpr std::int64_t kChunk = 2048;
constexpr std::int64_t kNarrowRow = 64;

Converter widener(const TensorView& tensor, const Cast& quantization, const SimdTarget& target) {
  return {default_cast(tensor.format, quantization.from), target};
}

}  // namespace

RowQuantizer::RowQuantizer(const Scatter& op, const SimdTarget& target)
    : target_(target),
      rule_{op.in.updates.format.name == "bfloat16", op.in.reciprocal_scale,
            flushes_division(op.in.arithmetic),
            op.quantization.to.is_integer() ? &op.quantization.to : nullptr},
      widen_scales_(widener(op.in.scales, op.quantization, target)) {
  if (rule_.integer == nullptr) narrow_.emplace(op.quantization, target);
  if (op.has_zero_points && op.in.zero_points)
    widen_zero_points_ = widener(*op.in.zero_points, op.quantization, target);
}

void RowQuantizer::widen(const std::byte* scales, const std::byte* zero_points, std::int64_t columns,
                         Channels& into) const {
  const auto fill = [&](const Converter& converter, const std::byte* codes, std::vector<float>& values) {
    values.resize(columns < kNarrowRow ? kChunk : columns);
    converter({codes, reinterpret_cast<std::byte*>(values.data()), static_cast<std::size_t>(columns)});
    for (std::int64_t done = columns; done < std::ssize(values); done *= 2)
      std::copy_n(values.begin(), std::min(done, std::ssize(values) - done), values.begin() + done);
  };
  into.columns = columns;
  fill(widen_scales_, scales, into.scales);
  if (widen_zero_points_) fill(*widen_zero_points_, zero_points, into.zero_points);
}

void RowQuantizer::operator()(const Channels& channels, std::int64_t rows, const std::byte* in,
                              std::int64_t in_pitch, std::byte* out, std::int64_t out_pitch,
                              std::int64_t to_next) const {
  const std::int64_t columns = channels.columns;
  // The channels of narrow rows are repeated, so that many rows pass as one and fill whole vectors.
  const bool joins_rows = columns < kNarrowRow && in_pitch == columns && out_pitch == columns;
  const std::int64_t rows_at_once = std::max<std::int64_t>(kChunk / columns, 1);
  for (std::int64_t row = 0; row < rows; row += rows_at_once) {
    for (std::int64_t column = 0; column < columns; column += kChunk) {
      simd::ChannelRows part{std::min(rows_at_once, rows - row),
                             std::min(kChunk, columns - column),
                             in + 2 * (row * in_pitch + column),
                             in_pitch,
                             out + row * out_pitch + column,
                             out_pitch,
                             to_next};
      if (joins_rows) part.columns *= std::exchange(part.rows, 1);
      run(channels, column, part);
    }
  }
}

void RowQuantizer::run(const Channels& channels, std::int64_t first_column,
                       const simd::ChannelRows& part) const {
  const float* scales = &channels.scales[first_column];
  const float* zero_points = widen_zero_points_ ? &channels.zero_points[first_column] : nullptr;
  if (!narrow_) return simd::scale_channels(target_, rule_, part, scales, zero_points);

  alignas(64) std::array<std::byte, kChunk * sizeof(float)> values;
  const auto [rows, columns, in, in_pitch, out, out_pitch, to_next] = part;
  simd::scale_channels(target_, rule_, {rows, columns, in, in_pitch, values.data(), columns}, scales,
                       zero_points);
  const std::int64_t joined = out_pitch == columns ? rows : 1;
  for (std::int64_t row = 0; row < rows; row += joined)
    (*narrow_)({&values[row * columns * sizeof(float)], out + row * out_pitch,
                static_cast<std::size_t>(joined * columns)});
}

}  // namespace exactile
