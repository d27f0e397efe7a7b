#pragma once

#include "core/names.hpp"
#include "core/tensor.hpp"

namespace exactile {

/// Glow's fused rows: codes, then scale and offset, with no padding. An even column is a low nibble.
enum class RowLayout { uint8_fused, uint8_fused_fp16, uint4_fused, uint4_fused_fp16 };
constexpr auto names_of(RowLayout) {
  return spellings("uint8_fused", "uint8_fused_fp16", "uint4_fused", "uint4_fused_fp16");
}

enum class RowProfile { glow, pytorch };
constexpr auto names_of(RowProfile) { return spellings("glow", "pytorch"); }

constexpr bool has_nibbles(RowLayout layout) { return layout >= RowLayout::uint4_fused; }
constexpr bool has_half_scale(RowLayout layout) {
  return layout == RowLayout::uint8_fused_fp16 || layout == RowLayout::uint4_fused_fp16;
}
constexpr int scale_bytes(RowLayout layout) { return has_half_scale(layout) ? 2 : 4; }
constexpr std::int64_t code_bytes(RowLayout layout, std::int64_t columns) {
  return has_nibbles(layout) ? columns / 2 : columns;
}
constexpr std::int64_t row_bytes(RowLayout layout, std::int64_t columns) {
  return code_bytes(layout, columns) + std::int64_t{2} * scale_bytes(layout);
}

/// `rows` of `columns` values. `layout` is that of the fused side, or of the source if both are.
struct FusedRows {
  std::int64_t rows;
  std::int64_t columns;
  RowLayout layout;
  const std::byte* x;
};

struct Quantize : FusedRows {
  RowProfile profile;
};

/// y = q · scale + offset
struct Dequantize : FusedRows {
  bool fused;
};

/// Nothing is requantized: codes are copied, and scale and offset converted.
struct Relayout : FusedRows {
  RowLayout to;
};

Quantize describe_quantize(const TensorView& x, RowLayout layout, RowProfile profile = RowProfile::glow);
/// PyTorch decodes with a fused multiply-add. For Glow that depends on the build, and `fused` chooses.
Dequantize describe_dequantize(const TensorView& x, RowLayout layout, RowProfile profile = RowProfile::glow,
                               bool fused = false);
Relayout describe_relayout(const TensorView& x, RowLayout from, RowLayout to);

bool glow_converts(RowLayout from, RowLayout to);
[[noreturn]] void refuse_row(std::int64_t row);

}  // namespace exactile
