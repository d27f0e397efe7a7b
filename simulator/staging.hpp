#pragma once

#include "simulator/vector_core.hpp"

// Double-buffered DataCopyPad between global memory and the UB. On the host, unchecked, the rows are used
// where they lie and nothing is copied.

namespace exactile {

/// Rows that an instruction can reach.
struct Staged {
  Buffer buffer;
  Region region{0, 0};

  Region rows(std::int64_t first, std::int64_t count) const {
    return {region.offset + first * region.pitch, region.length, count, region.pitch};
  }
};

class InputStage {
 public:
  InputStage(VectorCore& core, std::string_view name, std::int64_t bytes, Pipe consumer = Pipe::vector,
             Where where = Where::current());

  /// In the UB the rows are `pitch` bytes apart: by default, their length rounded up to a block.
  Staged load(const Buffer& tensor, const Region& rows, std::int64_t pitch = 0,
              Where where = Where::current());
  /// The consumer has finished with the oldest load.
  void release(Where where = Where::current());

 private:
  VectorCore& core_;
  std::optional<Queue> queue_;
};

class OutputStage {
 public:
  OutputStage(VectorCore& core, std::string_view name, std::int64_t bytes, Where where = Where::current());

  /// Where the vector pipe should write what is bound for these rows of the tensor.
  Staged prepare(const Buffer& tensor, const Region& rows, Where where = Where::current());
  void store(Where where = Where::current());

 private:
  VectorCore& core_;
  std::optional<Queue> queue_;
  Copy prepared_{};
};

}  // namespace exactile
