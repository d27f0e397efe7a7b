#include "core/definition_file.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "core/names.hpp"

namespace exactile {
namespace {

constexpr std::size_t kMaxNameLength = 64;

bool is_name_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; }

}  // namespace

toml::table parse_definition(std::string_view text, int max_dots) {
  require(text.find('\0') == std::string_view::npos, "it is binary or UTF-16; save it as UTF-8 text");
  require(std::ranges::count(text, '.') <= max_dots, "it has more than {} dots, which could nest too deep",
          max_dots);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("line {}: {}", error.source().begin.line, error.description());
  }
}

toml::table with_known_keys(const toml::table& table, std::span<const std::string_view> keys) {
  toml::table known;
  for (const auto& [key, value] : table) {
    require(known.insert(keys[find_name(keys, key.str(), "key")], value).second, "'{}' is given twice",
            key.str());
  }
  return known;
}

std::string text_at(const toml::node& value, std::string_view key) {
  require(value.is_string(), "'{}' must be text in quotes", key);
  return value.as_string()->get();
}

int integer_at(const toml::table& table, std::string_view key, int least, int most) {
  require(table.contains(key), "'{}' is missing", key);
  const std::optional<int> value = table[key].is_number() ? table[key].value<int>() : std::nullopt;
  if (!value || *value < least || *value > most)
    throw InputError("'{}' must be a whole number from {} to {}", key, least, most);
  return *value;
}

std::string defined_name(const toml::table& table, const Path& path) {
  if (table.contains("name")) {
    std::string name = text_at(table.at("name"), "name");
    require_plain_name(name);
    return name;
  }
  std::string name = path.stem().string().substr(0, kMaxNameLength);
  std::ranges::replace_if(name, std::not_fn(is_name_character), '_');
  return name;
}

void require_plain_name(std::string_view name) {
  require(!name.empty() && name.size() <= kMaxNameLength && std::ranges::all_of(name, is_name_character),
          "a name has 1 to {} ASCII letters, digits, '_', '-' and '.', unlike '{}'", kMaxNameLength,
          name.substr(0, 2 * kMaxNameLength));
}

}  // namespace exactile
