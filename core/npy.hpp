#pragma once

#include <istream>
#include <optional>
#include <string>

#include "core/tensor.hpp"

namespace exactile {

struct NpyHeader {
  std::string dtype;  // without the byte-order mark: "f4", "u1", "V2"
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

/// Reads a header of any version and leaves the stream at the data.
NpyHeader read_npy_header(std::istream& stream);
std::string npy_header_bytes(const NpyHeader& header);

/// The dtype that we write: a format that NumPy lacks becomes the unsigned integer of its width.
std::string npy_dtype(const Format& format);
/// The format that a dtype states, if it states one.
std::optional<Format> format_of_npy_dtype(const std::string& dtype);
/// Whether an array of this dtype may hold codes of the format.
bool npy_dtype_holds(const std::string& dtype, const Format& format);

}  // namespace exactile
