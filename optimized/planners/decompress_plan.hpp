#pragma once

#include "optimized/planners/linear_mapping.hpp"
#include "optimized/planners/planner.hpp"

namespace exactile {

constexpr int kBlockWords = 4;
constexpr int kPublishedWorkers = 6;

template <class I>
struct DecompressPlan {
  Planner planner;
  LinearMapping<I> mapping;  // of words
  I words_per_group;
  I workers;
  I field_limit;

  /// A worker's words, counted from the start of its tile's.
  Slice<I> worker_slice(const I& tile_words, const I& worker) const {
    if (planner == Planner::balanced) return even_share<I>(tile_words, kBlockWords, workers, worker);
    // Upstream gives the last worker the whole remainder.
    const I each = tile_words / kBlockWords / workers * kBlockWords;
    return {worker * each, worker + 1 == workers ? tile_words : (worker + 1) * each};
  }

  /// A worker's slice takes as many vertices as it must for their length to fit its field. Upstream's takes
  /// one.
  I vertex_words(const I& worker_words) const {
    return planner == Planner::balanced ? field_limit / kBlockWords * kBlockWords
                                        : greater<I>(worker_words, 1);
  }

  /// The words that a vertex of this length really decodes: whole blocks, of the length as its field holds
  /// it.
  I decoded_words(const I& length) const { return length % (field_limit + 1) / kBlockWords * kBlockWords; }

  /// The output value at which a word's four start. Upstream keeps this in an `int`.
  I output_bound(const I& word) const {
    return planner == Planner::balanced ? word * 4 : wrap_signed<I>(word * 4, 32);
  }

  Slice<I> groups(const Slice<I>& words) const {
    return {words.begin / words_per_group, ceil_div(words.end, words_per_group)};
  }

  /// Packed words and output, and a scale and a bias for each group that they touch.
  I tile_memory() const {
    const I words = mapping.most_items();
    return words * 10 + 2 * round_up<I>(2 * (words / words_per_group + 2), kVectorAlignment);
  }
};

template <class I>
DecompressPlan<I> plan_decompress(Planner planner, const I& words, const I& words_per_group,
                                  const TileMachine<I>& machine) {
  const I min_words = planner == Planner::balanced ? machine.min_bytes_per_tile / 10 : I(0);
  return {planner, map_linearly<I>(words, kBlockWords, machine.tiles, min_words), words_per_group,
          machine.workers, machine.field_limit};
}

}  // namespace exactile
