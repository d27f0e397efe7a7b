#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/files.hpp"
#include "core/names.hpp"
#include "core/tensor.hpp"

// What the kinds of tensor file have in common: each opens to a description and a stream of bytes.

namespace exactile {

enum class ByteOrder { little, big };
constexpr auto names_of(ByteOrder) { return spellings("little", "big"); }

/// Where the first of the codes that share a byte lies. With `none`, each has a byte of its own.
enum class Packing { none, low_first, high_first };
constexpr auto names_of(Packing) { return spellings("none", "low-first", "high-first"); }

inline bool has_spare_bits(const Format& format) { return format.bits < 8 * format.bytes(); }
inline bool can_pack(const Format& format) { return format.bits < 8 && 8 % format.bits == 0; }
inline std::int64_t packed_bytes(const Format& format, std::int64_t count) {
  return (count * format.bits + 7) / 8;
}

/// One code a byte, to and from several. The bits past the last code are zero.
void pack_bits(std::span<const std::byte> codes, int bits, Packing packing, std::byte* packed);
void unpack_bits(const std::byte* packed, int bits, Packing packing, std::span<std::byte> codes);

/// What a file cannot say of itself. All but `packing` is for raw files.
struct RawLayout {
  std::int64_t offset = 0;      // bytes before the first element
  std::int64_t row_length = 0;  // elements in a row, if rows are padded
  std::int64_t row_pitch = 0;   // bytes from the start of one row to the next
  ByteOrder byte_order = ByteOrder::little;
  Packing packing = Packing::none;
};

/// Fills a buffer with the next bytes, or throws an InputError.
using ByteSource = std::function<void(std::span<std::byte>)>;

struct StoredArray {
  Format format;
  Shape shape;
  ByteSource source;
  bool fortran_order = false;
  ByteOrder byte_order = ByteOrder::little;
  Packing packing = Packing::none;
  std::int64_t packed_row = 0;  // packed rows of this many elements each start a new byte; 0 if none do
};

/// The stream's bytes from where it stands.
ByteSource source_of(std::ifstream stream);

/// For a file that names its types: the format asked for, or else the one stated. `holds` says whether the
/// type may carry the codes of another format.
Format choose_format(const std::string& type, const std::optional<Format>& stated,
                     const std::optional<Format>& wanted, const std::function<bool(const Format&)>& holds);

/// The position of `name` among an archive's arrays. The only one needs no name.
std::size_t choose_array(const std::vector<std::string>& names, const std::string& name);

void require_data_bytes(const Shape& shape, std::int64_t needed, std::int64_t present);

StoredArray open_raw(const Path& path, const Format& format, const RawLayout& layout);
StoredArray open_npy(const Path& path, const std::optional<Format>& format);
StoredArray open_npz(const Path& path, const std::string& name, const std::optional<Format>& format);
StoredArray open_safetensors(const Path& path, const std::string& name, const std::optional<Format>& format);

std::string safetensors_header(const std::string& name, const Format& format, const Shape& shape);

/// Replaces `archive` with one whose only member is the file `npy`.
void write_npz(const Path& archive, const std::string& name, const Path& npy);

}  // namespace exactile
