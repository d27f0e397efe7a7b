#pragma once

#include "core/tensor_files/stored_array.hpp"

namespace exactile {

/// One of the `count` words on every line, as in TestFloat's `input output flags`.
struct HexColumn {
  int index = 0;
  int count = 0;  // 0 takes every word, however the lines fall
};

/// Told the index of each element that has an X or Z digit, and its line.
using OnUnknown = std::function<void(std::int64_t element, std::int64_t line)>;

/// The words in order of address. With packing, a word holds as many codes as its digits have room for.
StoredArray open_hex(const Path& path, const Format& format, Packing packing, HexColumn column,
                     const OnUnknown& on_unknown);

/// The digits of each word on the first line that has any.
std::vector<int> hex_column_widths(const Path& path);

/// One word a line.
std::string hex_text(std::span<const std::byte> codes, int bytes);

}  // namespace exactile
