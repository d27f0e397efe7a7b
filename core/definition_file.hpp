#pragma once

#include <toml++/toml.h>

#include <span>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/files.hpp"

// What the readers of users' format, profile and waiver files share.

namespace exactile {

constexpr std::size_t kMaxDefinitionBytes = 64 << 10;

/// toml++ bounds how deep values nest, but recurses once for each part of a dotted key. So dots are counted.
toml::table parse_definition(std::string_view text, int max_dots = 2000);

/// A copy of the table whose keys are spelt as in `keys`. Any other key is refused.
toml::table with_known_keys(const toml::table& table, std::span<const std::string_view> keys);

// These throw an InputError that names the key.
std::string text_at(const toml::node& value, std::string_view key);
int integer_at(const toml::table& table, std::string_view key, int least, int most);

/// The table's `name`, or else the file's. It goes into check ids, so it is one short word.
std::string defined_name(const toml::table& table, const Path& path);
void require_plain_name(std::string_view name);

}  // namespace exactile
