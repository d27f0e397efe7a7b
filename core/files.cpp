#include "core/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.hpp"

namespace exactile {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::ifstream open_input(const Path& path) {
  require(!fs::exists(path) || fs::is_regular_file(path), "cannot read {}: not a regular file",
          path.string());
  std::ifstream stream(path, std::ios::binary);
  require(stream.is_open(), "cannot read {}: {}", path.string(), last_error());
  return stream;
}

std::string read_text(const Path& path, std::uintmax_t limit) {
  std::ifstream stream = open_input(path);
  const std::uintmax_t size = fs::file_size(path);
  require(size <= limit, "{} has {} bytes; the limit for this kind of file is {}", path.string(), size,
          limit);
  std::string text(size, '\0');
  require(stream.read(text.data(), std::ssize(text)).good(), "cannot read {}: {}", path.string(),
          last_error());
  return text;
}

// Resolving links first keeps a link at `path` pointing to the new contents.
AtomicFile::AtomicFile(const Path& path)
    : path_(fs::weakly_canonical(path)), partial_(fmt::format("{}.partial-{}", path_.string(), getpid())) {
  require(!fs::exists(path_) || fs::is_regular_file(path_), "cannot write {}: not a regular file",
          path.string());
  stream_.open(partial_, std::ios::binary);
  require_good();
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  fs::remove(partial_, ignored);
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  stream_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  require_good();
}

const Path& AtomicFile::close() {
  stream_.close();
  require_good();
  return partial_;
}

void AtomicFile::commit() {
  close();
  if (fs::exists(path_)) fs::permissions(partial_, fs::status(path_).permissions());
  fs::rename(partial_, path_);
}

void AtomicFile::require_good() const {
  if (!stream_) throw InputError("cannot write {}: {}", path_.string(), last_error());
}

void write_text(const Path& path, std::string_view text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace exactile
