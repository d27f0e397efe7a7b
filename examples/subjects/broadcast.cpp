// A tensor op behind exactile_op.h. It does only float32 division in the 1D form, and declines the rest:
//   exactile check broadcast_inner --library libbroadcast_op.so --symbol divide

#include <string>

#include "properties/judge/exactile_op.h"

namespace {

template <class Divide>
int broadcast(const exactile_call* call, Divide divide) {
  const exactile_tensor* data = exactile_find_tensor(call, "data");
  const exactile_tensor* b = exactile_find_tensor(call, "b");
  if (std::string(data->format) != "float32" ||
      std::string(exactile_find_attribute(call, "operation")) != "divide" ||
      exactile_find_tensor(call, "worklist") != nullptr) {
    return EXACTILE_DECLINED;
  }
  const std::size_t slices = std::stoul(exactile_find_attribute(call, "slices"));
  const std::size_t length = b->count / slices;
  const auto* x = static_cast<const float*>(data->data);
  const auto* divisors = static_cast<const float*>(b->data);
  auto* out = static_cast<float*>(exactile_find_tensor(call, "out")->data);
  for (std::size_t i = 0; i < data->count; ++i)
    out[i] = divide(x[i], divisors[i / (data->count / slices) * length + i % length]);
  return EXACTILE_DONE;
}

}  // namespace

extern "C" int divide(const exactile_call* call) {
  return broadcast(call, [](float x, float y) { return x / y; });
}

/// A common shortcut, which rounds twice.
extern "C" int multiply_by_reciprocal(const exactile_call* call) {
  return broadcast(call, [](float x, float y) { return x * (1 / y); });
}
