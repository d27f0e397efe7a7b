#pragma once

#include <algorithm>

#include "optimized/planners/linear_mapping.hpp"

namespace exactile {

/// Bytes an element of the input, the output and the random bits (0 if there are none).
struct ElementBytes {
  int in;
  int out;
  int random;

  int total() const { return in + out + random; }
  /// The fewest elements that keep every vector aligned, and so keep two workers out of one word.
  int grain() const { return kVectorAlignment / std::min({in, out, random > 0 ? random : in}); }
};

template <class I>
struct ConvertPlan {
  LinearMapping<I> mapping;
  I workers;
  ElementBytes bytes;

  /// A worker's elements, counted from the start of its tile's.
  Slice<I> worker_slice(const I& tile_elements, const I& worker) const {
    return even_share(tile_elements, mapping.grain, workers, worker);
  }
  I tile_memory() const { return mapping.most_items() * bytes.total(); }
};

template <class I>
ConvertPlan<I> plan_convert(const I& elements, ElementBytes bytes, const TileMachine<I>& machine) {
  return {map_to_fit<I>(elements, bytes.grain(), bytes.total(), machine.memory, machine), machine.workers, bytes};
}

/// Up to this many elements, the plan fits.
template <class I>
I convert_capacity(ElementBytes bytes, const TileMachine<I>& machine) {
  return machine.memory / (bytes.total() * bytes.grain()) * bytes.grain() * machine.tiles;
}

}  // namespace exactile
