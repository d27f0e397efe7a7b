#include "properties/ops/block_cases.hpp"

#include <cmath>

namespace exactile {

Shape BlockShape::scale_shape() const {
  Shape scales = shape;
  scales[axis()] = ceil_div(shape[axis()], blocks.block_size);
  return scales;
}

std::map<std::string, std::string> BlockShape::attributes() const {
  return {{"axis", std::to_string(blocks.axis)}, {"block_size", std::to_string(blocks.block_size)}};
}

BlockShape draw_block_shape(Draw& draw, Index block_size) {
  const bool is_large = draw.between(0, 15) == 15;
  const Index outer = draw.between(0, 2) == 0 ? 1 : draw.between(0, 12);
  const Index width = draw.coin() ? 1 : draw.between(1, draw.one_of({3, 40}));
  const Index blocks =
      std::max<Index>((is_large ? 6000 : 700) / std::max<Index>(outer * width * block_size, 1), 1);
  const Index extent =
      draw.between(1, blocks) * block_size - (draw.coin() ? draw.between(0, block_size - 1) : 0);
  BlockShape made{{extent}, {0, block_size}};
  if (width > 1 || draw.coin()) made.shape.push_back(width);
  if (outer != 1 || draw.coin()) made.shape.insert(made.shape.begin() + made.blocks.axis++, outer);
  if (draw.coin()) made.blocks.axis -= std::ssize(made.shape);
  return made;
}

std::optional<BlockShape> witness_shape(const WitnessValues& values) {
  if (!values.contains("block")) return std::nullopt;
  const Shape shape = {values.at("outer"), values.at("extent"), values.at("width")};
  if (element_count(shape) > kMaxWitnessElements) return std::nullopt;
  return BlockShape{shape, {1, values.at("block")}};
}

const char* draw_wide_format(Draw& draw) {
  return draw.one_of({"float32", "float32", "bfloat16", "float16"});
}

Tensor draw_block_values(Draw& draw, const Shape& shape) {
  const Format format = find_format(draw_wide_format(draw));
  const auto spread = static_cast<Spread>(draw.between(0, 7) % 5 % 4);
  const bool is_hard = draw.coin();
  Random random(draw.seed());
  Tensor x = random_floats(format, shape, spread, random);
  if (!is_hard) return x;
  // The largest are a code either side of a short mantissa: a power of two, a tie, or the largest element.
  const Code top_field = format.largest_code() >> format.mantissa_bits;
  const Code field = draw.one_of<Code>({top_field / 2, 0, 1, 9, top_field, random.next() % top_field});
  const Code step = Code{1} << (format.mantissa_bits - draw.between(0, 7));
  const Code edge = ((field + 1) << format.mantissa_bits) - (draw.coin() ? step : 0);
  for (Index i = 0; i < x.size(); ++i) {
    const Code drop = random.next() % 16 == 0 ? random.next() % 3 : step * (2 + random.next() % 64);
    const Code magnitude = std::min(edge + 1 - std::min(drop, edge + 1), format.largest_code());
    x.set(i, magnitude | (x.at(i) & format.sign_bit()));
  }
  return x;
}

std::optional<TensorView> optional_tensor(const OpCase& c, const std::string& key) {
  return c.tensors.contains(key) ? std::optional<TensorView>(c.tensor(key)) : std::nullopt;
}

std::vector<std::string_view> block_paths(bool has_shared_scales) {
  std::vector<std::string_view> paths = row_paths();
  paths.insert(paths.end(), {"a short last block", "neighbours with different scales"});
  if (has_shared_scales) paths.emplace_back("shared scales");
  return paths;
}

bool decodes_to_the_product(const BlockDequantize& op, const Tensor& out) {
  const double ulp = std::ldexp(1, -op.to.mantissa_bits);
  const double least = std::ldexp(ulp, op.to.min_exponent());
  for (Index i = 0; i < out.size(); ++i) {
    const Index k = op.blocking.scale_of(i);
    const double x = value_at(op.x, i);
    const double zero = op.zero_point ? value_at(*op.zero_point, k) : 0;
    const double scale = value_at(op.scale, k) * (op.tensor_scale ? value_at(*op.tensor_scale, 0) : 1);
    const double exact = (x - zero) * scale;
    if (std::isnan(exact) && !std::isnan(value_at(out, i))) return false;
    // Float32 rounds the operands, their difference and the scales' product on the way.
    const double size = std::abs(x) + std::abs(zero);
    const double bound =
        ulp / 2 * std::abs(exact) + 0x1p-22 * size * std::abs(scale) + least + 0x1p-149 * size;
    const bool is_in_range = std::max(size, 1.0) * std::abs(scale) < std::ldexp(1, op.to.max_exponent());
    if (is_in_range && !(std::abs(value_at(out, i) - exact) <= bound)) return false;
  }
  return true;
}

}  // namespace exactile
