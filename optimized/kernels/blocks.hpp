#pragma once

#include "core/ops/blocks.hpp"
#include "optimized/kernels/ops.hpp"
#include "optimized/kernels/tile_machine.hpp"
#include "optimized/planners/row_plan.hpp"

// The tiled kernels of the block formats, and the plans that they run. They have only the balanced planner.

namespace exactile {

void mx_quantize(const Launch& launch, const MxQuantize& op, const BlockOutputs& out);
void nvfp4_quantize(const Launch& launch, const Nvfp4Quantize& op, const BlockOutputs& out);
void quantize_linear(const Launch& launch, const QuantizeLinear& op, std::byte* out);
void dequantize(const Launch& launch, const BlockDequantize& op, std::byte* out);

RowPlan<Index> plan_for(const Blocked& op, const Machine& machine);
RowPlan<Index> plan_for(const QuantizeLinear& op, const Machine& machine);
RowPlan<Index> plan_for(const BlockDequantize& op, const Machine& machine);

}  // namespace exactile
