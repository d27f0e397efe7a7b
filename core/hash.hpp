#pragma once

#include "core/files.hpp"

namespace exactile {

std::uint64_t hash_text(std::string_view text);

/// "xxh3-128:HEX", with the digits that `xxh128sum` prints.
std::string hash_file(const Path& path);
/// The same for a file that would hold this text.
std::string hash_contents(std::string_view text);

}  // namespace exactile
