#include "core/csv.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace exactile {

void for_each_csv_row(std::string_view text, const std::function<void(const CsvRow&)>& visit) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kBetweenCells = ",;|\t \"'";
  require(text.find('\0') == std::string_view::npos, "it is binary or UTF-16; save it as UTF-8 text");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  CsvRow row{};
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    line = line.substr(0, line.find('#'));
    ++row.line;
    row.fields.clear();
    for (std::size_t start = line.find_first_not_of(kBetweenCells); start != std::string_view::npos;) {
      const std::size_t end = line.find_first_of(kBetweenCells, start);
      row.fields.push_back(line.substr(start, end - start));
      start = line.find_first_not_of(kBetweenCells, end);
    }
    if (!row.fields.empty()) visit(row);
  }
}

}  // namespace exactile
