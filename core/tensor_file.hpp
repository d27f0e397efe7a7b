#pragma once

#include <optional>

#include "core/files.hpp"
#include "core/tensor.hpp"

namespace exactile {

struct TensorLayout {
  Format format;
  Shape shape;
  bool fortran_order = false;
};

/// Streams the codes of a .npy or raw .bin file, little-endian and in the file's own element order.
class TensorReader {
 public:
  /// `format` may be left out where the file states it; a file that states another is refused.
  TensorReader(const Path& path, const std::optional<Format>& format);

  const TensorLayout& layout() const { return layout_; }
  std::int64_t size() const { return element_count(layout_.shape); }
  /// Fills `codes` with the next elements.
  void read(std::span<std::byte> codes);

 private:
  void open_npy(const std::optional<Format>& format);
  void open_raw(const std::optional<Format>& format);

  Path path_;
  std::ifstream stream_;
  TensorLayout layout_;
  bool big_endian_ = false;
  std::int64_t position_ = 0;
};

/// Streams codes into a .npy or .bin file, which appears only on `commit`.
class TensorWriter : public AtomicFile {
 public:
  TensorWriter(const Path& path, const TensorLayout& layout);
};

/// Whether the name ends in .npy; throws unless it ends in that or .bin.
bool is_npy(const Path& path);

/// The whole tensor, in row-major order.
Tensor read_tensor(const Path& path, const std::optional<Format>& format = std::nullopt);
void write_tensor(const Path& path, const Tensor& tensor);

}  // namespace exactile
