#include <algorithm>

#include "core/error.hpp"
#include "core/tensor_files/stored_array.hpp"

namespace exactile {
namespace {

/// The first `row` bytes of every `pitch`.
ByteSource without_padding(std::ifstream stream, std::int64_t row, std::int64_t pitch) {
  return [=, file = std::make_shared<std::ifstream>(std::move(stream)),
          left = row](std::span<std::byte> bytes) mutable {
    while (!bytes.empty()) {
      if (left == 0) {
        file->ignore(pitch - row);
        left = row;
      }
      const std::int64_t part = std::min(left, std::ssize(bytes));
      require(file->read(reinterpret_cast<char*>(bytes.data()), part).good(), "it ended early");
      bytes = bytes.subspan(part);
      left -= part;
    }
  };
}

}  // namespace

StoredArray open_raw(const Path& path, const Format& format, const RawLayout& layout) {
  std::ifstream stream = open_input(path);
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path));
  require(layout.offset >= 0 && layout.offset <= size, "it has {} bytes, so an offset of {} is outside it",
          size, layout.offset);
  stream.seekg(layout.offset);
  const std::int64_t bytes = size - layout.offset;
  const bool is_packed = layout.packing != Packing::none;
  StoredArray array{.format = format, .byte_order = layout.byte_order, .packing = layout.packing};

  if (layout.row_length == 0 && layout.row_pitch == 0) {
    require(bytes % format.bytes() == 0,
            "it is cut short: {} bytes are not a whole number of {}-byte {} elements", bytes, format.bytes(),
            format.name);
    array.shape = {is_packed ? bytes * 8 / format.bits : bytes / format.bytes()};
    array.source = source_of(std::move(stream));
    return array;
  }

  const std::int64_t pitch = layout.row_pitch;
  require(std::min(layout.row_length, pitch) > 0 && std::max(layout.row_length, pitch) <= kMaxElements,
          "padded rows need both a row length, in elements, and a row pitch, in bytes");
  const std::int64_t row =
      is_packed ? packed_bytes(format, layout.row_length) : layout.row_length * format.bytes();
  require(row <= pitch, "a row of {} {} elements takes {} bytes, which is more than its pitch of {} bytes",
          layout.row_length, format.name, row, pitch);
  // The last row may come without its padding.
  require(bytes % pitch == 0 || bytes % pitch >= row, "it is cut short: its last row has {} of {} bytes",
          bytes % pitch, row);
  array.shape = {(bytes + pitch - 1) / pitch, layout.row_length};
  array.packed_row = layout.row_length;
  array.source = without_padding(std::move(stream), row, pitch);
  return array;
}

}  // namespace exactile
