#pragma once

#include "core/tensor_files/stored_array.hpp"

// Each takes a stream of stored bytes a step nearer to plain codes.

namespace exactile {

void swap_bytes(std::span<std::byte> codes, int bytes);

ByteSource byte_swapped(ByteSource source, int bytes);
ByteSource unpacked(ByteSource source, int bits, Packing packing, std::int64_t row_length);

/// Refuses an element with a bit set above those of the format's codes.
ByteSource without_stray_bits(ByteSource source, const Format& format);

/// Reorders an array in Fortran order through a temporary file, so that it need not fit in memory.
ByteSource transposed(const ByteSource& source, const Shape& shape, int bytes);

}  // namespace exactile
