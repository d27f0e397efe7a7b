#include "reference/arithmetic.hpp"
#include "reference/ops/ops.hpp"

namespace exactile::reference {

void broadcast(const Broadcast& op, std::byte* out, int quotient_error) {
  const Floats floats(op.format.name, op.arithmetic, quotient_error);
  const int bytes = op.format.bytes();
  std::int64_t at = 0;
  std::int64_t b_start = 0;
  for (const auto& [length, blocks] : op.worklist.empty() ? std::vector(op.slices, op.row) : op.worklist) {
    for (std::int64_t i = 0; i < length * blocks; ++i, ++at) {
      store_code(out, at, bytes,
                 floats.apply(op.operation, load_code(op.data, at, bytes),
                              load_code(op.b, b_start + i % length, bytes)));
    }
    b_start += length;
  }
}

}  // namespace exactile::reference
