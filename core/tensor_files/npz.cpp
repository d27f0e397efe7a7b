#include <zip.h>

#include "core/error.hpp"
#include "core/tensor_files/npy.hpp"

namespace exactile {
namespace {

constexpr std::int64_t kMaxArrays = 1 << 20;
// Deflate's own limit. A member that claims more is lying about its size.
constexpr std::uint64_t kMaxCompression = 1032;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(const Path& path, int flags) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
  if (archive) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw InputError("cannot open it as a zip archive: {}", reason);
}

struct Member {
  Archive archive;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file;
  std::uint64_t left;

  void read(std::span<std::byte> bytes) {
    const std::int64_t count = zip_fread(file.get(), bytes.data(), bytes.size());
    require(count < 0 || count == std::ssize(bytes), "it ended early");
    left -= bytes.size();
    // The checksum is tested only by a read past the end.
    char beyond = 0;
    if (count < 0 || (left == 0 && zip_fread(file.get(), &beyond, 1) != 0))
      throw InputError("it is damaged: {}", zip_file_strerror(file.get()));
  }
};

}  // namespace

StoredArray open_npz(const Path& path, const std::string& name, const std::optional<Format>& format) {
  open_input(path);
  Archive archive = open_archive(path, ZIP_RDONLY);
  const std::int64_t entries = zip_get_num_entries(archive.get(), 0);
  require(entries <= kMaxArrays, "it has {} members; the limit is {}", entries, kMaxArrays);
  std::vector<std::string> names;
  std::vector<zip_stat_t> members;
  for (std::int64_t i = 0; i < entries; ++i) {
    zip_stat_t member;
    require(zip_stat_index(archive.get(), i, 0, &member) == 0, "it is damaged: {}",
            zip_strerror(archive.get()));
    const std::string_view full = member.name;
    if (!full.ends_with(".npy") || full.starts_with("__MACOSX/")) continue;
    names.emplace_back(full.substr(0, full.size() - 4));
    members.push_back(member);
  }
  const zip_stat_t chosen = members[choose_array(names, name)];
  const std::uint64_t most = chosen.comp_size * (chosen.comp_method == ZIP_CM_STORE ? 1 : kMaxCompression);
  require(chosen.comp_size <= std::filesystem::file_size(path) && chosen.size <= most,
          "it is too short for the {} bytes that its directory claims", chosen.size);
  zip_file_t* file = zip_fopen_index(archive.get(), chosen.index, 0);
  require(file != nullptr, "cannot read its array: {}", zip_strerror(archive.get()));
  const auto member = std::make_shared<Member>(Member{std::move(archive), {file, zip_fclose}, chosen.size});
  return read_npy([member](std::span<std::byte> bytes) { member->read(bytes); },
                  static_cast<std::int64_t>(chosen.size), format);
}

void write_npz(const Path& archive_path, const std::string& name, const Path& npy) {
  Archive archive = open_archive(archive_path, ZIP_CREATE | ZIP_TRUNCATE);
  zip_source_t* source = zip_source_file(archive.get(), npy.c_str(), 0, 0);
  const bool written =
      source != nullptr && zip_file_add(archive.get(), (name + ".npy").c_str(), source, 0) == 0 &&
      zip_set_file_compression(archive.get(), 0, ZIP_CM_STORE, 0) == 0 && zip_close(archive.get()) == 0;
  if (!written) throw InputError("cannot write {}: {}", archive_path.string(), zip_strerror(archive.get()));
  static_cast<void>(archive.release());  // NOLINT(bugprone-unused-return-value): zip_close has freed it
}

}  // namespace exactile
