#include "core/ops/decompress.hpp"

#include "core/error.hpp"

namespace exactile {

Decompress describe_decompress(const TensorView& packed, const TensorView& scale, const TensorView& bias,
                               Arithmetic arithmetic, bool fused) {
  require_format(packed, "packed", {"int16", "uint16"});
  require(packed.shape.size() == 3, "packed must have shape [rows, groups, words], not {}",
          to_string(packed.shape));
  const Shape groups = {packed.shape[0], packed.shape[1]};
  for (const auto& [tensor, name] : {std::pair{&scale, "scale"}, {&bias, "bias"}}) {
    require_format(*tensor, name, {"float16"});
    require(tensor->shape == groups || tensor->shape == Shape{groups[0], groups[1], 1},
            "{} must have one value a group, shape [{}, {}, 1], not {}", name, groups[0], groups[1],
            to_string(tensor->shape));
  }
  require(packed.shape[2] > 0, "a group must have at least one word");
  return {packed.size(), packed.shape[2], packed.data, scale.data,
          bias.data,     arithmetic,      fused,       {groups[0], 4 * groups[1] * packed.shape[2]}};
}

void require_whole_blocks(const Decompress& op) {
  require(op.words % 4 == 0,
          "packed has {} words, which is not a multiple of 4: nibbles are transposed in blocks of four words",
          op.words);
}

Pack describe_pack(const TensorView& x, std::int64_t group_size) {
  require_format(x, "x", {"float32", "float16"});
  require(x.shape.size() == 2, "x must have shape [rows, columns], not {}", to_string(x.shape));
  require(group_size > 0 && group_size % 4 == 0, "group_size must be a positive multiple of 4, not {}",
          group_size);
  require(x.shape[1] % group_size == 0, "group_size {} does not divide the {} columns", group_size,
          x.shape[1]);
  require(x.size() % 16 == 0,
          "x has {} elements, which is not a multiple of 16: nibbles are transposed in blocks of 16",
          x.size());
  const std::int64_t groups_in_row = x.shape[1] / group_size;
  return {x.size() / group_size,
          group_size,
          x.format,
          x.data,
          {x.shape[0], groups_in_row, group_size / 4},
          {x.shape[0], groups_in_row, 1}};
}

void refuse_group(std::int64_t group) {
  throw InputError("group {} of x cannot be packed: its values and its range must be finite in float16",
                   group);
}

}  // namespace exactile
