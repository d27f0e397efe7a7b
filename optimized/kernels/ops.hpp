#pragma once

#include "core/ops/broadcast.hpp"
#include "core/ops/decompress.hpp"
#include "core/ops/rowwise.hpp"
#include "core/ops/scatter.hpp"
#include "optimized/planners/planner.hpp"
#include "optimized/simd/target.hpp"
#include "simulator/device.hpp"

// The tiled kernels. Each throws an InputError if its op does not fit the machine. core/ops/ says what they
// do.

namespace exactile {

struct Launch {
  Device& device;
  Planner planner = Planner::balanced;
  const SimdTarget& target = best_simd_target();
};

void decompress(const Launch& launch, const Decompress& op, std::byte* out);
/// In place if `out` is `op.data`.
void broadcast(const Launch& launch, const Broadcast& op, std::byte* out);
/// `var` holds the old values on entry.
void scatter(const Launch& launch, const Scatter& op, std::byte* var);

// Upstream does not tile these, so they have only the balanced planner.
void pack(const Launch& launch, const Pack& op, const PackOutputs& out);
void quantize(const Launch& launch, const Quantize& op, std::byte* out);
void dequantize(const Launch& launch, const Dequantize& op, std::byte* out);
void relayout(const Launch& launch, const Relayout& op, std::byte* out);

}  // namespace exactile
