#pragma once

#include "core/ops/blocks.hpp"

// Exact models of the block formats, element by element.

namespace exactile::reference {

void mx_quantize(const MxQuantize& op, const BlockOutputs& out);
void nvfp4_quantize(const Nvfp4Quantize& op, const BlockOutputs& out);
void quantize_linear(const QuantizeLinear& op, std::byte* out, int quotient_error = 0);
void dequantize(const BlockDequantize& op, std::byte* out);

}  // namespace exactile::reference
