#pragma once

#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

namespace exactile {

using Path = std::filesystem::path;

/// Opens a regular file, or throws an InputError that says why not.
std::ifstream open_input(const Path& path);

/// The whole file; one larger than `limit` bytes is refused.
std::string read_text(const Path& path, std::uintmax_t limit);

/// Writes beside `path` and renames on `commit`, so that a failure leaves what was there before.
class AtomicFile {
 public:
  explicit AtomicFile(const Path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();
  /// In place of `commit`: the finished file, which lasts as long as this object.
  const Path& close();

 private:
  void require_good() const;

  Path path_;
  Path partial_;
  std::ofstream stream_;
};

void write_text(const Path& path, std::string_view text);

}  // namespace exactile
