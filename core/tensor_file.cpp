#include "core/tensor_file.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/names.hpp"
#include "core/npy.hpp"

namespace exactile {
namespace {

bool order_matters(const Shape& shape) {
  return std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) > 1;
}

Tensor to_row_major(const Tensor& column_major) {
  const Shape& shape = column_major.shape;
  Tensor tensor = column_major;
  for (std::int64_t source = 0; source < tensor.size(); ++source) {
    std::int64_t target = 0;
    std::int64_t rest = source;
    for (const std::int64_t extent : shape) {
      target = target * extent + rest % extent;
      rest /= extent;
    }
    tensor.set(target, column_major.at(source));
  }
  return tensor;
}

}  // namespace

bool is_npy(const Path& path) {
  const std::string extension = path.extension().string();
  require(same_name(extension, ".npy") || same_name(extension, ".bin"),
          "{}: the name must end in .npy or .bin", path.string());
  return same_name(extension, ".npy");
}

TensorReader::TensorReader(const Path& path, const std::optional<Format>& format)
    : path_(path), stream_(open_input(path)) {
  const bool npy = is_npy(path);
  try {
    npy ? open_npy(format) : open_raw(format);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

void TensorReader::open_npy(const std::optional<Format>& format) {
  const NpyHeader header = read_npy_header(stream_);
  const std::optional<Format> stated = format_of_npy_dtype(header.dtype);
  const std::optional<Format>& chosen = format ? format : stated;
  if (!chosen) throw InputError("dtype '{}' does not state a format; name one", header.dtype);
  require(npy_dtype_holds(header.dtype, *chosen), "it holds {}, not {}",
          stated ? stated->name : "dtype " + header.dtype, chosen->name);
  layout_ = {*chosen, header.shape, header.fortran_order && order_matters(header.shape)};
  big_endian_ = header.big_endian;

  const auto present = static_cast<std::int64_t>(std::filesystem::file_size(path_)) - stream_.tellg();
  const std::int64_t needed = size() * chosen->bytes();
  require(present == needed, "it is too {}: shape {} needs {} bytes of data, and there are {}",
          present < needed ? "short" : "long", to_string(header.shape), needed, present);
}

void TensorReader::open_raw(const std::optional<Format>& format) {
  if (!format) throw InputError("a raw file does not state its format; name one");
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(path_));
  require(bytes % format->bytes() == 0,
          "it is cut short: {} bytes are not a whole number of {}-byte {} elements", bytes, format->bytes(),
          format->name);
  layout_ = {*format, {bytes / format->bytes()}};
}

void TensorReader::read(std::span<std::byte> codes) {
  require(stream_.read(reinterpret_cast<char*>(codes.data()), std::ssize(codes)).good(), "{}: it ended early",
          path_.string());
  const Format& format = layout_.format;
  if (big_endian_) {
    for (auto code = codes.begin(); code != codes.end(); code += format.bytes())
      std::reverse(code, code + format.bytes());
  }
  if (format.bits < 8) {
    std::byte seen{};
    for (const std::byte code : codes) seen |= code;
    const auto too_wide = [&](std::byte code) { return static_cast<Code>(code) > format.mask(); };
    if (too_wide(seen)) {
      const auto bad = std::ranges::find_if(codes, too_wide);
      throw InputError(
          "{}: element {} is 0x{:02x}, which is not a {}-bit {} code (one code a byte, in the low bits)",
          path_.string(), position_ + (bad - codes.begin()), static_cast<int>(*bad), format.bits,
          format.name);
    }
  }
  position_ += std::ssize(codes) / format.bytes();
}

TensorWriter::TensorWriter(const Path& path, const TensorLayout& layout) : AtomicFile(path) {
  if (is_npy(path)) {
    write(npy_header_bytes({npy_dtype(layout.format), false, layout.fortran_order, layout.shape}));
  } else {
    require(!layout.fortran_order,
            "{}: a raw file cannot record that the data is in Fortran order; write a .npy", path.string());
  }
}

Tensor read_tensor(const Path& path, const std::optional<Format>& format) {
  TensorReader reader(path, format);
  Tensor tensor = Tensor::zeros(reader.layout().format, reader.layout().shape);
  reader.read(tensor.bytes);
  return reader.layout().fortran_order ? to_row_major(tensor) : std::move(tensor);
}

void write_tensor(const Path& path, const Tensor& tensor) {
  TensorWriter writer(path, {tensor.format, tensor.shape});
  writer.write(tensor.bytes);
  writer.commit();
}

}  // namespace exactile
