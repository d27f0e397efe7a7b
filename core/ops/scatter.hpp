#pragma once

#include <optional>
#include <string>

#include "core/ops/arithmetic.hpp"
#include "core/tensor.hpp"

namespace exactile {

struct ScatterInputs {
  TensorView var;
  TensorView indices;
  TensorView updates;
  TensorView scales;
  std::optional<TensorView> zero_points;
  std::string reduce = "update";
  std::int64_t axis = -2;
  std::int64_t quant_axis = -1;
  bool reciprocal_scale = false;
  std::string round_mode = "rint";
  Arithmetic arithmetic = Arithmetic::ieee;
};

/// Ascend's QuantUpdateScatter. With updates seen as [batches, heads, steps, step_size] and var as
/// [var_batches, heads, var_steps, step_size], batch i goes to the batch and first step that its index names.
/// A *slab* is one head of one batch; a *row* is `channels` elements, which share the scales.
struct Scatter {
  ScatterInputs in;
  std::int64_t batches;
  std::int64_t heads;
  std::int64_t steps;
  std::int64_t step_size;
  std::int64_t channels;
  std::int64_t var_batches;
  std::int64_t var_steps;
  bool has_zero_points;
  /// The last step, from the float32 result: it saturates, and NaN gives 0.
  Cast quantization;

  int index_rank() const { return static_cast<int>(in.indices.shape.size()); }
  std::int64_t slab_size() const { return steps * step_size; }
  /// Where a slab starts in var. `index` points at its batch's entry of `indices`.
  std::int64_t destination(std::int64_t batch, std::int64_t head, const std::byte* index) const;
  std::int64_t destination(std::int64_t batch, std::int64_t head) const;
};

/// A template so that the proofs can bound it.
template <class I>
I scatter_destination(const I& batch, const I& head, const I& step, const I& heads, const I& var_steps,
                      const I& step_size) {
  return ((batch * heads + head) * var_steps + step) * step_size;
}

/// Applies upstream's twelve rules, in its order. Reads shapes and formats only.
Scatter describe_scatter(ScatterInputs inputs);

/// Upstream never checks these. Throws an InputError that names an index that is out of range, or two that
/// overlap.
void require_valid_indices(const Scatter& op);

}  // namespace exactile
