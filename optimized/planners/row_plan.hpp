#pragma once

#include <span>

#include "optimized/planners/linear_mapping.hpp"

namespace exactile {

/// For kernels that turn each row of some tensors into the same row of others. A conversion's row is one
/// element.
template <class I>
struct RowPlan {
  LinearMapping<I> mapping;
  I workers;
  I tile_memory;

  /// A worker's rows, counted from the start of its tile's.
  Slice<I> worker_slice(const I& tile_rows, const I& worker) const {
    return even_share(tile_rows, mapping.grain, workers, worker);
  }
};

/// The bytes of one row of all the tensors together, and the fewest rows that keep each tensor aligned. That
/// also keeps two workers out of one word.
template <class I>
struct RowGrain {
  I row_bytes = 0;
  int rows = 1;
  I shared_bytes = 0;  // of tensors that every tile holds whole, each rounded up to a vector
};

template <class I>
RowGrain<I> row_grain(std::span<const I> row_bytes) {
  RowGrain<I> grain;
  for (const I& bytes : row_bytes) {
    grain.row_bytes += bytes;
    while (bytes * grain.rows % kVectorAlignment != 0) grain.rows *= 2;
  }
  return grain;
}

template <class I>
RowPlan<I> plan_rows(const I& rows, const RowGrain<I>& grain, const TileMachine<I>& machine) {
  const LinearMapping<I> mapping =
      map_linearly<I>(rows, grain.rows, machine.tiles, machine.min_bytes_per_tile / grain.row_bytes);
  return {mapping, machine.workers, mapping.most_items() * grain.row_bytes + grain.shared_bytes};
}

/// Up to this many rows the plan fits, if the shared tensors do.
template <class I>
I row_capacity(const RowGrain<I>& grain, const TileMachine<I>& machine) {
  return (machine.memory - grain.shared_bytes) / (grain.row_bytes * grain.rows) * grain.rows * machine.tiles;
}

}  // namespace exactile
