#include "optimized/row_quantizer.hpp"

#include <algorithm>

#include "optimized/simd/op_loops.hpp"

namespace exactile {
namespace {

constexpr std::int64_t kChunk = 2048;

Converter widener(const TensorView& tensor, const Cast& quantization, const SimdTarget& target) {
  return Converter(Conversion({tensor.format, quantization.from}), target);
}

}  // namespace

RowQuantizer::RowQuantizer(const Scatter& op, const SimdTarget& target)
    : target_(target),
      scaling_(op.in.reciprocal_scale ? Operation::multiply : Operation::divide),
      arithmetic_(op.in.arithmetic),
      widen_updates_(widener(op.in.updates, op.quantization, target)),
      widen_scales_(widener(op.in.scales, op.quantization, target)),
      narrow_(Conversion::of(op.quantization), target) {
  if (op.has_zero_points && op.in.zero_points)
    widen_zero_points_ = widener(*op.in.zero_points, op.quantization, target);
}

void RowQuantizer::widen(const std::byte* scales, const std::byte* zero_points, std::int64_t columns,
                         Channels& into) const {
  const auto fill = [&](const Converter& converter, const std::byte* codes, std::vector<float>& values) {
    values.resize(columns);
    converter({codes, reinterpret_cast<std::byte*>(values.data()), values.size()});
  };
  fill(widen_scales_, scales, into.scales);
  if (widen_zero_points_) fill(*widen_zero_points_, zero_points, into.zero_points);
}

void RowQuantizer::operator()(const Channels& channels, std::int64_t rows, const std::byte* in,
                              std::int64_t in_pitch, std::byte* out, std::int64_t out_pitch) const {
  const std::int64_t columns = std::ssize(channels.scales);
  const bool is_dense = in_pitch == columns && out_pitch == columns;
  const std::int64_t rows_at_once = is_dense ? std::max<std::int64_t>(kChunk / columns, 1) : 1;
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
  const auto apply = [&](Operation operation, const std::vector<float>& operands) {
    simd::broadcast(target_, {false, operation, arithmetic_}, {columns, rows}, values.data(),
                    reinterpret_cast<const std::byte*>(&operands[first_column]), values.data());
  };
  const auto count = static_cast<std::size_t>(rows * columns);
  widen_updates_({in, values.data(), count});
  apply(scaling_, channels.scales);
  if (widen_zero_points_) apply(Operation::add, channels.zero_points);
  narrow_({values.data(), out, count});
}

}  // namespace exactile
