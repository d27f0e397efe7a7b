#pragma once

#include <algorithm>

#include "optimized/converter.hpp"
#include "optimized/kernels/tile_machine.hpp"
#include "optimized/planners/block_plan.hpp"
#include "optimized/simd/block_loops.hpp"

// A worker of a block format takes its elements a chunk at a time, and passes each through the conversion and
// scaling loops as float32, in buffers that stay in the first-level cache.

namespace exactile::block_chunks {

using Blocks = Blocking<Index>;
using simd::BlockSpan;

constexpr Index kChunk = 2048;

inline const Format& float32() {
  static const Format format = find_format("float32");
  return format;
}

/// Two buffers, which the stages of a chunk write in turn.
class Scratch {
 public:
  std::byte* next() { return buffers_[turn_ ^= 1].data(); }

 private:
  alignas(64) std::array<std::array<std::byte, kChunk * sizeof(float)>, 2> buffers_;
  int turn_ = 0;
};

/// Reads codes as float32, after rounding them to a precision.
class Widener {
 public:
  Widener(const Format& from, const SimdTarget& target, const Format& precision = float32()) {
    const bool rounds = precision != float32() && from != precision;
    if (rounds) steps_.emplace_back(default_cast(from, precision), target);
    if (rounds || from != float32())
      steps_.emplace_back(default_cast(rounds ? precision : from, float32()), target);
  }

  int bytes() const { return steps_.empty() ? 4 : steps_.front().in_bytes(); }

  /// For up to a chunk. Codes that are float32 already stay where they are.
  const std::byte* operator()(const std::byte* codes, Index count, Scratch& scratch) const {
    for (const Converter& step : steps_) {
      std::byte* out = scratch.next();
      step({codes, out, static_cast<std::size_t>(count)});
      codes = out;
    }
    return codes;
  }

  /// For any number of scales or zero points.
  void fill(const std::byte* codes, Index count, std::vector<float>& values, Scratch& scratch) const {
    values.resize(count + simd::kScalePadding);
    for (Index done = 0; done < count; done += kChunk) {
      const Index some = std::min(kChunk, count - done);
      std::memcpy(&values[done], (*this)(codes + done * bytes(), some, scratch), some * sizeof(float));
    }
  }

 private:
  std::vector<Converter> steps_;
};

/// Some whole rows of a worker's. The offsets count from the worker's first element and first scale.
struct Batch {
  BlockSpan span;
  Index element_offset;
  Index scale_offset;
  Index scales;

  /// Calls `visit(chunk, its element offset)`. `wide` is the worker's part of the tensor with the most bytes,
  /// which is worth prefetching. A visit that uses no scratch may take any `size`.
  template <class Visit>
  void for_each_chunk(const std::byte* wide, Index wide_bytes, Visit visit, Index size = kChunk) const {
    for (Index done = 0; done < span.count; done += size) {
      const Index count = std::min(size, span.count - done);
      const Index offset = element_offset + done;
      visit(BlockSpan{span.blocking, span.first + done, count, span.first_scale,
                      wide + (offset + std::min(count, kChunk)) * wide_bytes},
            offset);
    }
  }
};

/// Takes about `elements` at a time, so that few scales are held at once.
template <class Visit>
void for_each_batch(const Blocks& b, const Slice<Index>& rows, Index elements, Visit visit) {
  const auto [all_rows, row_elements, row_scales] = block_rows(b);
  const Index step = b.is_shared ? rows.size() : std::max<Index>(elements / row_elements, 1);
  for (Index row = rows.begin; row < rows.end; row += step) {
    const Index end = std::min(row + step, rows.end);
    visit(Batch{{b, row * row_elements, std::min(end * row_elements, b.elements()) - row * row_elements,
                 row * row_scales},
                (row - rows.begin) * row_elements,
                (row - rows.begin) * row_scales,
                b.is_shared ? b.scales() : (end - row) * row_scales});
  }
}

}  // namespace exactile::block_chunks
