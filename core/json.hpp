#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "core/error.hpp"

namespace exactile {

/// Refuses nesting deeper than any of our files has.
void require_json_within_limits(std::string_view text, std::size_t max_members = SIZE_MAX);

/// Applies those limits first.
nlohmann::json parse_json(std::string_view text);

/// Indented, with a final newline. Users' text need not be UTF-8.
std::string json_text(const nlohmann::json& json);

/// Throws an InputError unless the file is an object with this version of its stored form.
void require_schema(const nlohmann::json& file, int schema, std::string_view what);

/// As `reading`, where a member that is missing or of the wrong type is the file's fault too.
template <class Read>
auto reading_json(std::string_view file, Read read) {
  return reading(file, [&] {
    try {
      return read();
    } catch (const nlohmann::json::exception& error) {
      throw InputError("it is damaged: {}", error.what());
    }
  });
}

}  // namespace exactile
