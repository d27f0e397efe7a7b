#include "core/tensor_file.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "core/tensor_files/npy.hpp"
#include "core/tensor_files/streams.hpp"

namespace exactile {
namespace {

std::optional<FileKind> kind_of(const Path& path) {
  using enum FileKind;
  static constexpr std::array<std::pair<std::string_view, FileKind>, 7> kExtensions = {
      {{".bin", raw},
       {".raw", raw},
       {".npy", npy},
       {".npz", npz},
       {".safetensors", safetensors},
       {".hex", hex},
       {".mem", hex}}};
  for (const auto& [extension, kind] : kExtensions) {
    if (same_name(path.extension().string(), extension)) return kind;
  }
  return std::nullopt;
}

/// Without an array's name.
std::string file_part(const std::string& name) {
  for (std::size_t colon = name.find(':'); colon != std::string::npos; colon = name.find(':', colon + 1)) {
    const std::optional<FileKind> archive = kind_of(name.substr(0, colon));
    if (archive == FileKind::npz || archive == FileKind::safetensors) return name.substr(0, colon);
  }
  return name;
}

bool order_matters(const Shape& shape) {
  return element_count(shape) > 0 &&
         std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) > 1;
}

void require_applies(const RawLayout& raw, FileKind kind, const std::optional<Format>& format) {
  require(kind == FileKind::raw || (raw.offset == 0 && raw.row_length == 0 && raw.row_pitch == 0 &&
                                    raw.byte_order == ByteOrder::little),
          "an offset, a row pitch and a byte order are for raw files");
  require(raw.packing == Packing::none || kind == FileKind::hex || (format && can_pack(*format)),
          "packing is for codes that share a byte, such as 4-bit ones");
}

StoredArray open_array(const TensorPath& path, const std::optional<Format>& format,
                       const ReadOptions& options) {
  const Packing packing = options.raw.packing;
  require_applies(options.raw, path.kind, format);
  if (!states_format(path.kind)) {
    if (!format)
      throw InputError("a {} file does not state its format; name one",
                       path.kind == FileKind::raw ? "raw" : "hex");
    if (path.kind == FileKind::raw) return open_raw(path.file, *format, options.raw);
    const OnUnknown refuse = [](std::int64_t, std::int64_t line) {
      throw InputError("line {}: a word has an X or Z digit, so its value is unknown", line);
    };
    return open_hex(path.file, *format, packing, options.column,
                    options.on_unknown ? options.on_unknown : refuse);
  }
  StoredArray array;
  if (path.kind == FileKind::npy) array = open_npy(path.file, format);
  if (path.kind == FileKind::npz) array = open_npz(path.file, path.array, format);
  if (path.kind == FileKind::safetensors) array = open_safetensors(path.file, path.array, format);
  if (packing == Packing::none || packing == array.packing) return array;
  require(array.packing == Packing::none, "it states that its codes are packed {}", name_of(array.packing));
  require(!array.shape.empty() && !(array.fortran_order && order_matters(array.shape)),
          "packed codes must lie along the rows of an array in C order");
  array.shape.back() *= 8 / array.format.bits;
  array.packing = packing;
  return array;
}

}  // namespace

bool is_tensor_file(const Path& path) { return kind_of(file_part(path.string())).has_value(); }

TensorPath::TensorPath(const Path& name) : file(file_part(name.string())) {
  const std::string text = name.string();
  if (file != name) array = text.substr(file.string().size() + 1);
  const std::optional<FileKind> known = kind_of(file);
  if (!known) throw InputError("{}: the name must end in .bin, .npy, .npz, .safetensors or .hex", text);
  kind = *known;
}

RawLayout applicable(RawLayout layout, FileKind kind, const Format& format) {
  if (kind != FileKind::raw) layout = {.packing = layout.packing};
  if (format.bytes() == 1) layout.byte_order = ByteOrder::little;
  if (!can_pack(format)) layout.packing = Packing::none;
  return layout;
}

TensorReader::TensorReader(const TensorPath& path, const std::optional<Format>& format,
                           const ReadOptions& options)
    : name_(path.file.string()) {
  open_input(path.file);
  reading_json(name_, [&] {
    StoredArray array = open_array(path, format, options);
    layout_ = {array.format, array.shape, array.fortran_order && order_matters(array.shape)};
    const int bytes = array.format.bytes();
    source_ = std::move(array.source);
    if (array.byte_order == ByteOrder::big) source_ = byte_swapped(std::move(source_), bytes);
    if (array.packing != Packing::none) {
      source_ = unpacked(std::move(source_), array.format.bits, array.packing,
                         array.packed_row > 0 ? array.packed_row : size());
    } else if (has_spare_bits(array.format) && !options.on_unknown) {
      source_ = without_stray_bits(std::move(source_), array.format);
    }
    if (layout_.fortran_order && !options.keep_fortran_order) {
      source_ = transposed(source_, array.shape, bytes);
      layout_.fortran_order = false;
    }
  });
}

void TensorReader::read(std::span<std::byte> codes) {
  if (!codes.empty()) reading(name_, [&] { source_(codes); });
}

TensorWriter::TensorWriter(const TensorPath& path, const TensorLayout& layout, const RawLayout& raw)
    : path_(path), format_(layout.format), raw_(raw), file_(path.file) {
  reading(path.file.string(), [&] {
    require(raw.offset == 0 && raw.row_length == 0 && raw.row_pitch == 0,
            "an offset and a row pitch can be read, but not written");
    require_applies(raw, path.kind, format_);
    require(raw.packing == Packing::none || can_pack(format_),
            "only codes that share a byte can be written packed");
    require(path.kind == FileKind::npy || path.kind == FileKind::npz || !layout.fortran_order,
            "it cannot record Fortran order");
    require(path.array.empty() || !std::filesystem::exists(path.file),
            "writing one array would replace the whole archive; name a new file");
  });
  if (path_.array.empty()) path_.array = "out";
  Shape shape = layout.shape;
  if (raw.packing != Packing::none && states_format(path.kind)) {
    const bool rows_fill_bytes = !shape.empty() && shape.back() * format_.bits % 8 == 0;
    if (!rows_fill_bytes) shape = {element_count(shape)};
    shape.back() = packed_bytes(format_, shape.back());
  }
  if (path.kind == FileKind::safetensors) file_.write(safetensors_header(path_.array, format_, shape));
  if (path.kind == FileKind::npy || path.kind == FileKind::npz)
    file_.write(npy_header(format_, shape, layout.fortran_order));
}

void TensorWriter::write(std::span<const std::byte> codes) {
  Bytes stored;
  if (raw_.packing != Packing::none) {
    stored.resize(packed_bytes(format_, std::ssize(codes)));
    pack_bits(codes, format_.bits, raw_.packing, stored.data());
    codes = stored;
  } else if (raw_.byte_order == ByteOrder::big) {
    stored.assign(codes.begin(), codes.end());
    swap_bytes(stored, format_.bytes());
    codes = stored;
  }
  path_.kind == FileKind::hex ? file_.write(hex_text(codes, format_.bytes())) : file_.write(codes);
}

void TensorWriter::commit() {
  path_.kind == FileKind::npz ? write_npz(path_.file, path_.array, file_.close()) : file_.commit();
}

Tensor read_tensor(const Path& path, const std::optional<Format>& format, const ReadOptions& options) {
  TensorReader reader(path, format, options);
  Tensor tensor = Tensor::zeros(reader.layout().format, reader.layout().shape);
  reader.read(tensor.bytes);
  return tensor;
}

void write_tensor(const Path& path, const Tensor& tensor) {
  TensorWriter writer(path, {tensor.format, tensor.shape});
  writer.write(tensor.bytes);
  writer.commit();
}

}  // namespace exactile
