#include "optimized/converter.hpp"
#include "optimized/kernels/map_rows.hpp"
#include "optimized/kernels/ops.hpp"
#include "optimized/simd/op_loops.hpp"

// The kernels that are `map_rows` around a SIMD loop.

namespace exactile {
namespace {

template <class Op>
Op part_of(Op op, const Slice<Index>& rows, const std::byte* x) {
  op.rows = rows.size();
  op.x = x;
  return op;
}

/// Runs `body(part, out)` on each worker's rows.
template <class Op, class Body>
void map_fused_rows(const Launch& launch, const Op& op, Index in_row_bytes, std::byte* out,
                    Index out_row_bytes, Body body) {
  map_rows<1, 1>(launch.device, op.rows, op.columns, {{{"x", op.x, in_row_bytes}}},
                 {{{"out", out, out_row_bytes}}},
                 [&](const Slice<Index>& rows, const auto& from, const auto& to) {
                   body(rows, part_of(op, rows, from[0]), to[0]);
                 });
}

}  // namespace

void pack(const Launch& launch, const Pack& op, const PackOutputs& out) {
  // Aligning the two-byte scales takes a grain of four groups, which is always whole blocks of sixteen
  // values.
  map_rows<1, 3>(
      launch.device, op.groups, op.group_size, {{{"x", op.x, op.group_size * op.format.bytes()}}},
      {{{"packed", out.packed, op.group_size / 2}, {"scale", out.scale, 2}, {"bias", out.bias, 2}}},
      [&](const Slice<Index>& groups, const auto& from, const auto& to) {
        const Index done = simd::pack(launch.target, {groups.size(), op.group_size, op.format, from[0]},
                                      {to[0], to[1], to[2]});
        if (done < groups.size()) refuse_group(groups.begin + done);
      });
}

void quantize(const Launch& launch, const Quantize& op, std::byte* out) {
  map_fused_rows(launch, op, 4 * op.columns, out, row_bytes(op.layout, op.columns),
                 [&](const Slice<Index>& rows, const Quantize& part, std::byte* to) {
                   const Index done = simd::quantize(launch.target, part, to);
                   if (done < rows.size()) refuse_row(rows.begin + done);
                 });
}

void dequantize(const Launch& launch, const Dequantize& op, std::byte* out) {
  map_fused_rows(launch, op, row_bytes(op.layout, op.columns), out, 4 * op.columns,
                 [&](const Slice<Index>&, const Dequantize& part, std::byte* to) {
                   simd::dequantize(launch.target, part, to);
                 });
}

void relayout(const Launch& launch, const Relayout& op, std::byte* out) {
  const auto scale_format = [](RowLayout layout) {
    return find_format(has_half_scale(layout) ? "float16" : "float32");
  };
  std::optional<Converter> converter;
  if (scale_bytes(op.layout) != scale_bytes(op.to))
    converter.emplace(
        Conversion({.from = scale_format(op.layout), .to = scale_format(op.to), .profile = "glow"}),
        launch.target);
  const Index in_bytes = row_bytes(op.layout, op.columns);
  const Index out_bytes = row_bytes(op.to, op.columns);
  const Index in_codes = code_bytes(op.layout, op.columns);
  const Index out_codes = code_bytes(op.to, op.columns);

  map_fused_rows(
      launch, op, in_bytes, out, out_bytes, [&](const Slice<Index>&, const Relayout& part, std::byte* to) {
        // Scales and offsets are gathered, so that they convert in whole vectors.
        constexpr Index kRowsAtOnce = 64;
        std::array<std::array<std::byte, kRowsAtOnce * 8>, 2> trailers;
        for (Index first = 0; first < part.rows; first += kRowsAtOnce) {
          const Index rows = std::min(kRowsAtOnce, part.rows - first);
          for (Index r = 0; r < rows; ++r) {
            const std::byte* row = part.x + (first + r) * in_bytes;
            std::byte* codes = to + (first + r) * out_bytes;
            in_codes == out_codes ? static_cast<void>(std::memcpy(codes, row, in_codes))
                                  : simd::spread_nibbles(launch.target, row, in_codes, codes);
            store_code(trailers[0].data(), r, 2 * scale_bytes(op.layout),
                       load_code(row + in_codes, 0, 2 * scale_bytes(op.layout)));
          }
          if (converter)
            (*converter)({trailers[0].data(), trailers[1].data(), static_cast<std::size_t>(2 * rows)});
          for (Index r = 0; r < rows; ++r) {
            store_code(to + (first + r) * out_bytes + out_codes, 0, 2 * scale_bytes(op.to),
                       load_code(trailers[converter ? 1 : 0].data(), r, 2 * scale_bytes(op.to)));
          }
        }
      });
}

}  // namespace exactile
