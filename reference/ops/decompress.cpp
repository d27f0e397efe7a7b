#include "reference/ops/extremes.hpp"
#include "reference/ops/ops.hpp"

namespace exactile::reference {
namespace {

struct Nibble {
  std::int64_t word;
  int shift;
};

Nibble nibble_of(std::int64_t value) {
  return {value / 16 * 4 + value % 4, static_cast<int>(value % 16 / 4 * 4)};
}

}  // namespace

void decompress(const Decompress& op, std::byte* out) {
  require_whole_blocks(op);
  const Floats half("float16", op.arithmetic);
  for (std::int64_t value = 0; value < 4 * op.words; ++value) {
    const auto [word, shift] = nibble_of(value);
    const Code q = half.from_integer(load_code(op.packed, word, 2) >> shift & 15);
    const std::int64_t group = value / (4 * op.words_per_group);
    const Code scale = load_code(op.scale, group, 2);
    const Code bias = load_code(op.bias, group, 2);
    store_code(out, value, 2,
               op.fused ? half.fused_multiply_add(q, scale, bias) : half.add(half.multiply(q, scale), bias));
  }
}

void pack(const Pack& op, const PackOutputs& out) {
  const Floats half("float16");
  const Floats input(op.format.name);
  const int bytes = op.format.bytes();
  std::fill_n(out.packed, op.groups * op.group_size / 2, std::byte{});
  for (std::int64_t group = 0; group < op.groups; ++group) {
    const std::int64_t first = group * op.group_size;
    const auto range = extremes(input, op.x + first * bytes, op.group_size);
    if (!range) refuse_group(group);
    const Code bias = half.from(op.format, range->first);
    const Code scale =
        half.divide(half.subtract(half.from(op.format, range->second), bias), half.from_integer(15));
    if (!half.is_finite(scale)) refuse_group(group);
    store_code(out.scale, group, 2, scale);
    store_code(out.bias, group, 2, bias);
    for (std::int64_t value = first; value < first + op.group_size; ++value) {
      const Code above_bias = input.subtract(load_code(op.x, value, bytes), input.from(half.format(), bias));
      const Code q = input.to_code(input.divide(above_bias, input.from(half.format(), scale)),
                                   Rounding::nearest_even, 15);
      const auto [word, shift] = nibble_of(value);
      store_code(out.packed, word, 2, load_code(out.packed, word, 2) | q << shift);
    }
  }
}

}  // namespace exactile::reference
