#pragma once

#include "core/tensor_files/stored_array.hpp"

namespace exactile {

/// Reads a .npy of any version from a source of `size` bytes.
StoredArray read_npy(ByteSource source, std::int64_t size, const std::optional<Format>& format);

/// A format that NumPy lacks is written as the unsigned integer of its width.
std::string npy_header(const Format& format, const Shape& shape, bool fortran_order = false);

}  // namespace exactile
