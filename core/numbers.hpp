#pragma once

#include <charconv>
#include <optional>
#include <string_view>

#include "core/format.hpp"

namespace exactile {

/// The number that all of `text` spells, if it spells one.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

inline bool has_hex_prefix(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

/// `0x` and hex digits.
inline std::optional<Code> parse_hex(std::string_view text) {
  return has_hex_prefix(text) ? parse_number<Code>(text.substr(2), 16) : std::nullopt;
}

}  // namespace exactile
