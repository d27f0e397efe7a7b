#pragma once

#include "core/tensor_files/hex.hpp"

namespace exactile {

enum class FileKind { raw, npy, npz, safetensors, hex };

/// A file, and perhaps an array in it, as in `weights.npz:wte`.
struct TensorPath {
  /// The kind comes from the extension; an unknown one is an InputError.
  TensorPath(const Path& name);
  TensorPath(Path name, FileKind known) : file(std::move(name)), kind(known) {}

  Path file;
  std::string array;
  FileKind kind = FileKind::raw;
};

/// Whether the name has the extension of a tensor file.
bool is_tensor_file(const Path& path);

/// Whether files of this kind say what format and shape they hold.
constexpr bool states_format(FileKind kind) { return kind != FileKind::raw && kind != FileKind::hex; }

/// The part of the layout that means something for such a file.
RawLayout applicable(RawLayout layout, FileKind kind, const Format& format);

struct ReadOptions {
  RawLayout raw;
  HexColumn column;
  /// If set, the file is a subject's output: X and Z digits go here, and stray bits are let through.
  OnUnknown on_unknown;
  bool keep_fortran_order = false;
};

struct TensorLayout {
  Format format;
  Shape shape;
  bool fortran_order = false;
};

/// Streams a file's codes: little-endian, one to an element, and in row-major order unless told otherwise.
class TensorReader {
 public:
  /// `format` may be left out where the file states it; a file that states another is refused.
  TensorReader(const TensorPath& path, const std::optional<Format>& format, const ReadOptions& options = {});

  const TensorLayout& layout() const { return layout_; }
  std::int64_t size() const { return element_count(layout_.shape); }

  /// Fills `codes` with the next elements.
  void read(std::span<std::byte> codes);

 private:
  std::string name_;
  TensorLayout layout_;
  ByteSource source_;
};

/// Streams codes into a file, which appears only on `commit`. `raw` may give a byte order and a packing.
class TensorWriter {
 public:
  TensorWriter(const TensorPath& path, const TensorLayout& layout, const RawLayout& raw = {});

  /// With packing, every part but the last must fill its bytes.
  void write(std::span<const std::byte> codes);
  void commit();

 private:
  TensorPath path_;
  Format format_;
  RawLayout raw_;
  AtomicFile file_;
};

/// The whole tensor, in row-major order.
Tensor read_tensor(const Path& path, const std::optional<Format>& format = std::nullopt,
                   const ReadOptions& options = {});
void write_tensor(const Path& path, const Tensor& tensor);

}  // namespace exactile
