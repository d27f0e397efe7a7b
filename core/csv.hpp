#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

namespace exactile {

struct CsvRow {
  std::size_t line;
  std::vector<std::string_view> fields;
};

/// Visits the rows of a table whose cells are all numbers or single words, as people and spreadsheets save
/// it: any line end, any of `,;|`, tab or space between cells, quotes, blank rows and `# ` comments. An empty
/// cell is dropped, so a missing value shows as a short row.
void for_each_csv_row(std::string_view text, const std::function<void(const CsvRow&)>& visit);

/// Visits the records of such a table, each with its fields in the order of `columns`. A header may give them
/// in another order, or among others. Lines above the first record that do not start with a value are titles.
void for_each_csv_record(std::string_view text, const std::vector<std::string_view>& columns,
                         bool (*is_value)(std::string_view), const std::function<void(const CsvRow&)>& visit);

}  // namespace exactile
