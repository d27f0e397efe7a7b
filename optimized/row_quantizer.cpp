#include "optimized/row_quantizer.hpp"

#include <algorithm>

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
            flushes_division(op.in.arithmetic)},
      widen_scales_(widener(op.in.scales, op.quantization, target)),
      narrow_(op.quantization, target) {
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
                              std::int64_t in_pitch, std::byte* out, std::int64_t out_pitch) const {
  const std::int64_t columns = channels.columns;
  const bool is_dense = in_pitch == columns && out_pitch == columns;
  const std::int64_t rows_at_once = is_dense && rows > 1 ? std::max<std::int64_t>(kChunk / columns, 1) : 1;
  for (std::int64_t row = 0; row < rows; row += rows_at_once) {
    for (std::int64_t column = 0; column < columns; column += kChunk) {
      run(channels, column, std::min(kChunk, columns - column), std::min(rows_at_once, rows - row),
          in + 2 * (row * in_pitch + column), out + row * out_pitch + column);
    }
  }
}

void RowQuantizer::run(const Channels& channels, std::int64_t first_column, std::int64_t columns,
                       std::int64_t rows, const std::byte* in, std::byte* out) const {
  alignas(64) std::array<std::byte, kChunk * sizeof(float)> values;
  const std::int64_t count = rows * columns;
  const float* zero_points = widen_zero_points_ ? &channels.zero_points[first_column] : nullptr;
  // The channels of narrow rows are repeated, so that many rows pass as one and fill whole vectors.
  const BroadcastRow row = columns < kNarrowRow ? BroadcastRow{count, 1} : BroadcastRow{columns, rows};
  simd::scale_channels(target_, rule_, row, in, &channels.scales[first_column], zero_points, values.data());
  narrow_({values.data(), out, static_cast<std::size_t>(count)});
}

}  // namespace exactile
