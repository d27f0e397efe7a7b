#pragma once

#include <cstddef>
#include <cstdint>
#include <source_location>

namespace exactile {

/// The kernel line that a diagnostic points to.
using Where = std::source_location;

/// A tensor in global memory, or an allocation in a core's own.
struct Buffer {
  std::byte* data = nullptr;
  std::int64_t size = 0;
  int id = -1;  // the monitor's
};

/// What a core does with a buffer of its own.
enum class Use {
  scratch,
  input,   // it is filled when allocated, and then only read
  output,  // all of it must be written exactly once
};

/// `count` blocks of `length` bytes, each `pitch` bytes after the start of the last.
struct Region {
  std::int64_t offset;
  std::int64_t length;
  std::int64_t count = 1;
  std::int64_t pitch = 0;

  bool empty() const { return length <= 0 || count <= 0; }
  std::int64_t end() const { return offset + (count - 1) * pitch + length; }
  bool is_contiguous() const { return count == 1 || pitch == length; }
  bool fits(const Buffer& buffer) const {
    return length >= 0 && count >= 0 && offset >= 0 && pitch >= 0 && end() <= buffer.size;
  }

  /// Calls `visit(begin, end)` for each maximal block.
  template <class Visit>
  void for_each_block(Visit visit) const {
    if (is_contiguous()) return visit(offset, end());
    for (std::int64_t i = 0; i < count; ++i) visit(offset + i * pitch, offset + i * pitch + length);
  }
};

}  // namespace exactile
