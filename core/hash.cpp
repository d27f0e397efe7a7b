#include "core/hash.hpp"

#include <xxhash.h>

#include <memory>
#include <vector>

#include "core/error.hpp"

namespace exactile {
namespace {

std::string spelt(XXH128_hash_t hash) {
  return fmt::format("xxh3-128:{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::string hash_file(const Path& path) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(state.get());
  std::ifstream stream = open_input(path);
  std::vector<char> chunk(256 << 10);
  while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0)
    XXH3_128bits_update(state.get(), chunk.data(), stream.gcount());
  require(!stream.bad(), "cannot read {}", path.string());
  return spelt(XXH3_128bits_digest(state.get()));
}

std::string hash_contents(std::string_view text) { return spelt(XXH3_128bits(text.data(), text.size())); }

}  // namespace exactile
