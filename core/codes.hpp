#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "core/format.hpp"

namespace exactile {

static_assert(std::endian::native == std::endian::little, "codes are stored as they are in files");

using Bytes = std::vector<std::byte>;

/// Calls `visit` with a zero of the unsigned type that is `bytes` wide.
template <class Visit>
decltype(auto) with_storage_type(int bytes, Visit visit) {
  switch (bytes) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

inline Code load_code(const std::byte* codes, std::size_t index, int bytes) {
  return with_storage_type(bytes, [&](auto code) -> Code {
    std::memcpy(&code, codes + index * sizeof code, sizeof code);
    return code;
  });
}

inline void store_code(std::byte* codes, std::size_t index, int bytes, Code code) {
  with_storage_type(bytes, [&](auto type) { std::memcpy(codes + index * sizeof type, &code, sizeof type); });
}

inline Bytes pack_codes(std::span<const Code> codes, int bytes) {
  Bytes packed(codes.size() * bytes);
  for (std::size_t i = 0; i < codes.size(); ++i) store_code(packed.data(), i, bytes, codes[i]);
  return packed;
}

/// Elements to convert. `random` has one value an element for stochastic rounding, and is otherwise null.
struct Elements {
  const std::byte* in;
  std::byte* out;
  std::size_t count;
  const std::uint32_t* random = nullptr;
};

}  // namespace exactile
