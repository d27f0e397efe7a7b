#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace exactile {

/// Names match whatever their letter case, and `-` matches `_`.
bool same_name(std::string_view a, std::string_view b);

/// The position of `name`; otherwise an InputError that lists the choices for `what`.
std::size_t find_name(std::span<const std::string_view> choices, std::string_view name,
                      std::string_view what);

/// The record whose `name` member matches.
template <class Record>
const Record& find_named(const std::vector<Record>& records, std::string_view name, std::string_view what) {
  for (const Record& record : records) {
    if (record.name == name) return record;
  }
  std::vector<std::string_view> names;
  names.reserve(records.size());
  for (const Record& record : records) names.emplace_back(record.name);
  return records[find_name(names, name, what)];
}

/// An enum gets these two by declaring `names_of(Enum)`, which lists its spellings in order.
template <class Enum>
std::string name_of(Enum value) {
  return std::string(names_of(value)[static_cast<std::size_t>(value)]);
}

template <class Enum>
Enum parse_name(std::string_view name, std::string_view what) {
  return static_cast<Enum>(find_name(names_of(Enum{}), name, what));
}

/// Every value of such an enum.
template <class Enum>
std::vector<Enum> all_of_enum() {
  std::vector<Enum> values(names_of(Enum{}).size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

template <class... Text>
constexpr auto spellings(Text... text) {
  return std::array<std::string_view, sizeof...(Text)>{text...};
}

}  // namespace exactile
