#include "core/ops/rowwise.hpp"

#include "core/error.hpp"

namespace exactile {
namespace {

void require_matrix(const TensorView& x, const char* format) {
  require_format(x, "x", {format});
  require(x.shape.size() == 2, "x must have two dimensions, not shape {}", to_string(x.shape));
}

void require_layout_in(RowProfile profile, RowLayout layout) {
  require(profile == RowProfile::glow || layout == RowLayout::uint8_fused ||
              layout == RowLayout::uint4_fused_fp16,
          "profile pytorch has only uint8_fused and uint4_fused_fp16, not {}", name_of(layout));
}

FusedRows describe_fused(const TensorView& x, RowLayout layout) {
  require_matrix(x, "uint8");
  const std::int64_t codes = x.shape[1] - row_bytes(layout, 0);
  require(codes > 0, "a {} row needs more than the {} bytes of its scale and offset, and has {}",
          name_of(layout), row_bytes(layout, 0), x.shape[1]);
  return {x.shape[0], has_nibbles(layout) ? 2 * codes : codes, layout, x.data};
}

}  // namespace

Quantize describe_quantize(const TensorView& x, RowLayout layout, RowProfile profile) {
  require_matrix(x, "float32");
  require_layout_in(profile, layout);
  require(x.shape[1] > 0, "x must have at least one column");
  require(!has_nibbles(layout) || x.shape[1] % 2 == 0, "{} needs an even number of columns, not {}",
          name_of(layout), x.shape[1]);
  return {{x.shape[0], x.shape[1], layout, x.data}, profile};
}

Dequantize describe_dequantize(const TensorView& x, RowLayout layout, RowProfile profile, bool fused) {
  require_layout_in(profile, layout);
  return {describe_fused(x, layout), fused || profile == RowProfile::pytorch};
}

bool glow_converts(RowLayout from, RowLayout to) {
  using enum RowLayout;
  if (to == uint8_fused) return from != to;
  return (from == uint8_fused && to == uint8_fused_fp16) || (from == uint4_fused_fp16 && to == uint4_fused);
}

Relayout describe_relayout(const TensorView& x, RowLayout from, RowLayout to) {
  require(glow_converts(from, to),
          "Glow has no conversion from {} to {}; it has any other layout to uint8_fused, uint8_fused to "
          "uint8_fused_fp16, and uint4_fused_fp16 to uint4_fused",
          name_of(from), name_of(to));
  return {describe_fused(x, from), to};
}

void refuse_row(std::int64_t row) {
  throw InputError("row {} of x has a NaN or an infinity, for which neither library defines a result", row);
}

}  // namespace exactile
