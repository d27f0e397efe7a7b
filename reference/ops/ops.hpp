#pragma once

#include "core/ops/broadcast.hpp"
#include "core/ops/decompress.hpp"
#include "core/ops/rowwise.hpp"
#include "core/ops/scatter.hpp"

// Exact models of the tiled ops, element by element. core/ops/ says what each one does.

namespace exactile::reference {

void decompress(const Decompress& op, std::byte* out);
void pack(const Pack& op, const PackOutputs& out);
void broadcast(const Broadcast& op, std::byte* out, int quotient_error = 0);
void quantize(const Quantize& op, std::byte* out);
void dequantize(const Dequantize& op, std::byte* out);
void relayout(const Relayout& op, std::byte* out);
/// `var` holds the old values on entry.
void scatter(const Scatter& op, std::byte* var, int quotient_error = 0);

}  // namespace exactile::reference
