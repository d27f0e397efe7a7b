#include <functional>

#include "reference/convert.hpp"
#include "reference/ops/extremes.hpp"
#include "reference/ops/ops.hpp"

namespace exactile::reference {
namespace {

const Floats& f16() {
  static const Floats floats("float16");
  return floats;
}
const Floats& f32() {
  static const Floats floats("float32");
  return floats;
}
const Floats& f64() {
  static const Floats floats("float64");
  return floats;
}
const Floats& scale_floats(RowLayout layout) { return has_half_scale(layout) ? f16() : f32(); }

Code through_half(Code x) { return f32().from(f16().format(), f16().from(f32().format(), x)); }

/// Scale and offset in float32, before the layout rounds them, and the code of each value.
struct RowRule {
  Code scale;
  Code offset;
  std::function<Code(Code)> code_of;
};

RowRule glow_rule(Code low, Code high, Code levels) {
  constexpr Code kFlatRange = 0x2EDBE6FF;  // 1e-10f
  const Code wide_range = f64().subtract(f64().from(f32().format(), high), f64().from(f32().format(), low));
  const Code scale = f32().less(f32().subtract(high, low), kFlatRange)
                         ? f32().from_integer(1)
                         : f32().from(f64().format(), f64().divide(wide_range, f64().from_integer(levels)));
  return {scale, low, [=](Code x) {
            return f32().to_code(f32().divide(f32().subtract(x, low), scale), Rounding::nearest_away, levels);
          }};
}

RowRule multiplying_rule(Code scale, Code offset, Code inverse, Code levels) {
  return {scale, offset, [=](Code x) {
            return f32().to_code(f32().multiply(f32().subtract(x, offset), inverse), Rounding::nearest_even,
                                 levels);
          }};
}

RowRule pytorch_rule(Code low, Code high, Code levels) {
  constexpr Code kEpsilon = 0x322BCC77;  // 1e-8f
  const Code steps = f32().from_integer(levels);
  const Code one = f32().from_integer(1);
  if (levels == 255) {
    const Code range = f32().subtract(high, low);
    return multiplying_rule(f32().divide(range, steps), low, f32().divide(steps, f32().add(range, kEpsilon)),
                            levels);
  }
  const Code offset = through_half(low);
  Code scale = through_half(f32().divide(f32().subtract(high, offset), steps));
  if (f32().is_zero(scale)) scale = one;
  return multiplying_rule(scale, offset, f32().divide(one, scale), levels);
}

Code code_in(const std::byte* row, RowLayout layout, std::int64_t column) {
  return has_nibbles(layout) ? load_code(row, column / 2, 1) >> column % 2 * 4 & 15
                             : load_code(row, column, 1);
}

/// Columns must be written in order.
void put_code(std::byte* row, RowLayout layout, std::int64_t column, Code code) {
  if (!has_nibbles(layout)) return store_code(row, column, 1, code);
  store_code(row, column / 2, 1, column % 2 == 0 ? code : load_code(row, column / 2, 1) | code << 4);
}

}  // namespace

void quantize(const Quantize& op, std::byte* out) {
  const Code levels = has_nibbles(op.layout) ? 15 : 255;
  for (std::int64_t r = 0; r < op.rows; ++r, out += row_bytes(op.layout, op.columns)) {
    const std::byte* values = op.x + 4 * r * op.columns;
    const auto range = extremes(f32(), values, op.columns);
    if (!range) refuse_row(r);
    const RowRule rule =
        (op.profile == RowProfile::glow ? glow_rule : pytorch_rule)(range->first, range->second, levels);
    for (std::int64_t c = 0; c < op.columns; ++c)
      put_code(out, op.layout, c, rule.code_of(load_code(values, c, 4)));
    std::byte* trailer = out + code_bytes(op.layout, op.columns);
    store_code(trailer, 0, scale_bytes(op.layout), scale_floats(op.layout).from(f32().format(), rule.scale));
    store_code(trailer, 1, scale_bytes(op.layout), scale_floats(op.layout).from(f32().format(), rule.offset));
  }
}

void dequantize(const Dequantize& op, std::byte* out) {
  for (std::int64_t r = 0; r < op.rows; ++r) {
    const std::byte* row = op.x + r * row_bytes(op.layout, op.columns);
    const auto stored = [&](int position) {
      return f32().from(scale_floats(op.layout).format(),
                        load_code(row + code_bytes(op.layout, op.columns), position, scale_bytes(op.layout)));
    };
    const Code scale = stored(0);
    const Code offset = stored(1);
    for (std::int64_t c = 0; c < op.columns; ++c) {
      const Code q = f32().from_integer(code_in(row, op.layout, c));
      store_code(out, r * op.columns + c, 4,
                 op.fused ? f32().fused_multiply_add(q, scale, offset)
                          : f32().add(f32().multiply(q, scale), offset));
    }
  }
}

void relayout(const Relayout& op, std::byte* out) {
  const bool copies = has_half_scale(op.layout) == has_half_scale(op.to);
  const Conversion glow({.from = scale_floats(op.layout).format(),
                         .to = scale_floats(op.to).format(),
                         .profile = copies ? "" : "glow"});
  for (std::int64_t r = 0; r < op.rows; ++r, out += row_bytes(op.to, op.columns)) {
    const std::byte* row = op.x + r * row_bytes(op.layout, op.columns);
    for (std::int64_t c = 0; c < op.columns; ++c) put_code(out, op.to, c, code_in(row, op.layout, c));
    for (const int position : {0, 1}) {
      const Code stored =
          load_code(row + code_bytes(op.layout, op.columns), position, scale_bytes(op.layout));
      store_code(out + code_bytes(op.to, op.columns), position, scale_bytes(op.to),
                 copies ? stored : convert(glow, stored).code);
    }
  }
}

}  // namespace exactile::reference
