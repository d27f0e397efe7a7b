#include "core/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"

namespace exactile {

bool same_name(std::string_view a, std::string_view b) {
  const auto fold = [](unsigned char c) {
    return c == '_' ? '-' : c + (c >= 'A' && c <= 'Z' ? 'a' - 'A' : 0);
  };
  return std::ranges::equal(a, b, {}, fold, fold);
}

std::size_t find_name(std::span<const std::string_view> choices, std::string_view name,
                      std::string_view what) {
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (same_name(choices[i], name)) return i;
  }
  throw InputError("unknown {} '{}'; choose from {}", what, name, fmt::join(choices, ", "));
}

}  // namespace exactile
