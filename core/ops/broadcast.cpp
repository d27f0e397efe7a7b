#include "core/ops/broadcast.hpp"

#include "core/error.hpp"

namespace exactile {
namespace {

Broadcast describe_operands(const TensorView& data, const TensorView& b, Operation operation,
                            Arithmetic arithmetic) {
  require_format(data, "data", {"float32", "float16"});
  require(b.format == data.format, "b must have the format of data, {}, not {}", data.format.name,
          b.format.name);
  return {data.format, operation, arithmetic, data.data, b.data, data.size(), b.size()};
}

}  // namespace

Broadcast describe_broadcast(const TensorView& data, const TensorView& b, Operation operation,
                             Arithmetic arithmetic, std::int64_t slices) {
  Broadcast op = describe_operands(data, b, operation, arithmetic);
  require(op.b_size > 0, "b must not be empty");
  require(slices >= 1 && op.b_size % slices == 0,
          "slices must be at least 1 and divide the {} elements of b; it is {}", op.b_size, slices);
  require(op.size % op.b_size == 0, "the {} elements of data are not a multiple of the {} of b", op.size,
          op.b_size);
  op.slices = slices;
  op.row = {op.b_size / slices, op.size / op.b_size};
  return op;
}

Broadcast describe_broadcast_2d(const TensorView& data, const TensorView& b,
                                std::vector<BroadcastRow> worklist, Operation operation,
                                Arithmetic arithmetic) {
  Broadcast op = describe_operands(data, b, operation, arithmetic);
  require(!worklist.empty(), "the worklist must have at least one row");
  std::int64_t data_left = op.size;
  std::int64_t b_left = op.b_size;
  for (std::size_t i = 0; i < worklist.size(); ++i) {
    const auto [length, blocks] = worklist[i];
    require(blocks >= 0 && length >= (blocks > 0 ? 1 : 0),
            "worklist row {} is {},{}: neither may be negative, and blocks need a length", i, length, blocks);
    require(length <= b_left, "worklist row {} runs past the {} elements of b", i, op.b_size);
    require(blocks == 0 || blocks <= data_left / length, "worklist row {} runs past the {} elements of data",
            i, op.size);
    b_left -= length;
    data_left -= length * blocks;
  }
  require(data_left == 0 && b_left == 0, "the worklist leaves {} elements of data and {} of b unused",
          data_left, b_left);
  op.worklist = std::move(worklist);
  return op;
}

}  // namespace exactile
