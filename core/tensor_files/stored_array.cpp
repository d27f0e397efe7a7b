#include "core/tensor_files/stored_array.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.hpp"

namespace exactile {
namespace {

int shift_of(std::size_t index, int bits, Packing packing) {
  const int low_first = static_cast<int>(index * bits % 8);
  return packing == Packing::low_first ? low_first : 8 - bits - low_first;
}

}  // namespace

void pack_bits(std::span<const std::byte> codes, int bits, Packing packing, std::byte* packed) {
  std::fill_n(packed, (codes.size() * bits + 7) / 8, std::byte{});
  for (std::size_t i = 0; i < codes.size(); ++i)
    packed[i * bits / 8] |= codes[i] << shift_of(i, bits, packing);
}

void unpack_bits(const std::byte* packed, int bits, Packing packing, std::span<std::byte> codes) {
  const auto mask = static_cast<std::byte>(low_bits(bits));
  for (std::size_t i = 0; i < codes.size(); ++i)
    codes[i] = packed[i * bits / 8] >> shift_of(i, bits, packing) & mask;
}

ByteSource source_of(std::ifstream stream) {
  return [file = std::make_shared<std::ifstream>(std::move(stream))](std::span<std::byte> bytes) {
    require(file->read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).good(), "it ended early");
  };
}

Format choose_format(const std::string& type, const std::optional<Format>& stated,
                     const std::optional<Format>& wanted, const std::function<bool(const Format&)>& holds) {
  const std::optional<Format>& chosen = wanted ? wanted : stated;
  if (!chosen) throw InputError("dtype '{:.40}' does not state a format; name one", type);
  require(chosen == stated || holds(*chosen), "it holds {:.40}, not {}",
          stated ? stated->name : "dtype " + type, chosen->name);
  return *chosen;
}

std::size_t choose_array(const std::vector<std::string>& names, const std::string& name) {
  require(!names.empty(), "it holds no arrays");
  if (name.empty() && names.size() == 1) return 0;
  const std::size_t found = std::ranges::find(names, name) - names.begin();
  constexpr std::size_t kMostShown = 12;
  require(found < names.size() && !name.empty(), "{}; choose one as FILE:NAME from {}{}",
          name.empty() ? fmt::format("it holds {} arrays", names.size())
                       : fmt::format("it has no array '{}'", name),
          fmt::join(std::span(names).first(std::min(names.size(), kMostShown)), ", "),
          names.size() > kMostShown ? ", ..." : "");
  return found;
}

void require_data_bytes(const Shape& shape, std::int64_t needed, std::int64_t present) {
  require(present == needed, "it is too {}: shape {} needs {} bytes of data, and there are {}",
          present < needed ? "short" : "long", to_string(shape), needed, present);
}

}  // namespace exactile
