#include "core/csv.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/names.hpp"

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
    // The space tells a comment from a spreadsheet's #N/A.
    line = line.substr(0, line == "#" ? 0 : line.find("# "));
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

void for_each_csv_record(std::string_view text, const std::vector<std::string_view>& columns,
                         bool (*is_value)(std::string_view),
                         const std::function<void(const CsvRow&)>& visit) {
  std::vector<std::size_t> positions(columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::size_t width = columns.size();
  CsvRow record{};
  for_each_csv_row(text, [&](const CsvRow& row) {
    const auto position_of = [&](std::string_view column) -> std::size_t {
      return std::ranges::find_if(row.fields, [&](std::string_view f) { return same_name(f, column); }) -
             row.fields.begin();
    };
    if (std::ranges::all_of(
            columns, [&](std::string_view column) { return position_of(column) < row.fields.size(); })) {
      std::ranges::transform(columns, positions.begin(), position_of);
      width = row.fields.size();
      return;
    }
    const bool fits = row.fields.size() == width;
    if (record.line == 0 && !is_value(row.fields[0]) && !(fits && is_value(row.fields[positions[0]]))) return;
    require(fits, "line {}: expected {} values, found {}", row.line, width, row.fields.size());
    record.line = row.line;
    record.fields.clear();
    for (const std::size_t position : positions) record.fields.push_back(row.fields[position]);
    visit(record);
  });
}

}  // namespace exactile
