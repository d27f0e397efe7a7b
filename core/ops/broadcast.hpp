#pragma once

#include "core/ops/arithmetic.hpp"
#include "core/tensor.hpp"

namespace exactile {

/// `blocks` repeats of a `length`-element piece of B.
struct BroadcastRow {
  std::int64_t length;
  std::int64_t blocks;
};

/// Poplibs' BroadcastVectorInner: out = data (operation) B, with B repeated along the data.
/// The 1D form has `slices` rows that are all `row`. The 2D form has a `worklist` of rows. In both, the rows'
/// data lie end to end, and so do their pieces of B.
struct Broadcast {
  Format format;
  Operation operation;
  Arithmetic arithmetic;
  const std::byte* data;
  const std::byte* b;
  std::int64_t size;
  std::int64_t b_size;
  std::int64_t slices = 0;
  BroadcastRow row{};
  std::vector<BroadcastRow> worklist;
};

Broadcast describe_broadcast(const TensorView& data, const TensorView& b,
                             Operation operation = Operation::divide,
                             Arithmetic arithmetic = Arithmetic::ieee, std::int64_t slices = 1);
Broadcast describe_broadcast_2d(const TensorView& data, const TensorView& b,
                                std::vector<BroadcastRow> worklist, Operation operation = Operation::divide,
                                Arithmetic arithmetic = Arithmetic::ieee);

}  // namespace exactile
