#include "core/tensor_files/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/error.hpp"

namespace exactile {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::uint32_t kMaxHeaderBytes = 1 << 16;

bool numpy_has(const Format& format) {
  return format.is_integer() ? format.bits >= 8 : format.name == fmt::format("float{}", format.bits);
}

std::string dtype_of(const Format& format) {
  char kind = 'u';
  if (numpy_has(format) && format.is_signed) kind = format.is_integer() ? 'i' : 'f';
  return fmt::format("{}{}", kind, format.bytes());
}

std::optional<Format> format_stated_by(const std::string& dtype) {
  if (dtype == "f1") return find_format("float8_e5m2");  // the one ml_dtypes type that is not saved as void
  for (const Format& format : all_formats()) {
    if (numpy_has(format) && dtype_of(format) == dtype) return format;
  }
  return std::nullopt;
}

/// What follows `'key':` in a dictionary that has no spaces and only single quotes.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::string quoted = fmt::format("'{}':", key);
  const std::size_t position = dictionary.find(quoted);
  require(position != std::string_view::npos, "the .npy header has no '{}'", key);
  return dictionary.substr(position + quoted.size());
}

Shape parse_shape(std::string_view text) {
  require(text.starts_with('('), "the .npy header's shape is not a tuple");
  text.remove_prefix(1);
  Shape shape;
  while (!text.starts_with(')')) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    require(error == std::errc{}, "the .npy header's shape is not a tuple of whole numbers");
    text.remove_prefix(end - text.data());
    if (text.starts_with('L')) text.remove_prefix(1);  // Python 2's long
    if (text.starts_with(',')) text.remove_prefix(1);
  }
  return shape;
}

}  // namespace

StoredArray read_npy(ByteSource source, std::int64_t size, const std::optional<Format>& format) {
  const auto read_exactly = [&](std::int64_t count) {
    require(count <= size, "the .npy header is cut short");
    size -= count;
    std::string text(count, '\0');
    source(std::as_writable_bytes(std::span(text)));
    return text;
  };
  const std::string start = read_exactly(kMagic.size() + 2);
  require(start.starts_with(kMagic), "not a .npy file: it does not start with \\x93NUMPY");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  require(version >= 1 && version <= 3, "unknown .npy version {}", version);
  const std::string length_bytes = read_exactly(version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  require(length <= kMaxHeaderBytes, "the .npy header claims {} bytes; the limit is {}", length,
          kMaxHeaderBytes);

  std::string dictionary = read_exactly(length);
  std::erase(dictionary, ' ');
  std::ranges::replace(dictionary, '"', '\'');

  std::string_view dtype = value_of(dictionary, "descr");
  require(dtype.starts_with('\''), "structured .npy arrays are not supported");
  dtype = dtype.substr(1, dtype.find('\'', 1) - 1);
  const bool big_endian = dtype.starts_with('>');
  if (dtype.find_first_of("<>|=") == 0) dtype.remove_prefix(1);
  require(!dtype.starts_with('O'), "the array holds pickled Python objects, which are never loaded");

  const std::string_view order = value_of(dictionary, "fortran_order");
  require(order.starts_with("True") || order.starts_with("False"),
          "the .npy header's fortran_order is not a bool");
  const std::string type(dtype);
  const Format chosen = choose_format(type, format_stated_by(type), format, [&](const Format& wanted) {
    return type == dtype_of(wanted) || (!numpy_has(wanted) && type == fmt::format("V{}", wanted.bytes()));
  });
  const Shape shape = parse_shape(value_of(dictionary, "shape"));
  require_data_bytes(shape, element_count(shape) * chosen.bytes(), size);
  return {chosen, shape, std::move(source), order.starts_with("True"),
          big_endian ? ByteOrder::big : ByteOrder::little};
}

StoredArray open_npy(const Path& path, const std::optional<Format>& format) {
  return read_npy(source_of(open_input(path)), static_cast<std::int64_t>(std::filesystem::file_size(path)),
                  format);
}

std::string npy_header(const Format& format, const Shape& shape, bool fortran_order) {
  std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                  format.bytes() == 1 ? '|' : '<', dtype_of(format), fortran_order ? "True" : "False",
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr std::size_t kPrefix = kMagic.size() + 4;
  constexpr std::size_t kAlignment = 64;
  dictionary.append(kAlignment - 1 - (kPrefix + dictionary.size()) % kAlignment, ' ').push_back('\n');
  return std::string(kMagic) +
         std::string{1, 0, static_cast<char>(dictionary.size() & 0xFF),
                     static_cast<char>(dictionary.size() >> 8)} +
         dictionary;
}

}  // namespace exactile
