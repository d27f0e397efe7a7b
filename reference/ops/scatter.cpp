#include "reference/arithmetic.hpp"
#include "reference/convert.hpp"
#include "reference/ops/ops.hpp"

namespace exactile::reference {

void scatter(const Scatter& op, std::byte* var, int quotient_error) {
  require_valid_indices(op);
  const ScatterInputs& in = op.in;
  const Floats f32("float32", in.arithmetic, quotient_error);
  const auto widened = [&](const TensorView& tensor, std::int64_t index) {
    return f32.from(tensor.format, load_code(tensor.data, index, tensor.format.bytes()));
  };
  const Operation scaling = in.reciprocal_scale ? Operation::multiply : Operation::divide;
  for (std::int64_t slab = 0; slab < op.batches * op.heads; ++slab) {
    const std::int64_t destination = op.destination(slab / op.heads, slab % op.heads);
    for (std::int64_t i = 0; i < op.slab_size(); ++i) {
      Code y = f32.apply(scaling, widened(in.updates, slab * op.slab_size() + i),
                         widened(in.scales, i % op.channels));
      if (op.has_zero_points && in.zero_points) y = f32.add(y, widened(*in.zero_points, i % op.channels));
      store_code(var, destination + i, 1, convert(op.quantization, y).code);
    }
  }
}

}  // namespace exactile::reference
