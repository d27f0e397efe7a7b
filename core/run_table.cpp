#include "core/run_table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>

#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/names.hpp"

namespace exactile {
namespace {

/// Where `first`, `last` and `output` stand in a row, and how many cells a row has.
struct Columns {
  std::array<std::size_t, 3> position = {0, 1, 2};
  std::size_t count = 3;
};

bool has_hex_prefix(std::string_view field) { return field.starts_with("0x") || field.starts_with("0X"); }

bool read_header(const CsvRow& row, Columns& columns) {
  Columns found{.count = row.fields.size()};
  auto* position = found.position.begin();
  for (const std::string_view name : {"first", "last", "output"}) {
    const auto field =
        std::ranges::find_if(row.fields, [&](std::string_view f) { return same_name(f, name); });
    if (field == row.fields.end()) return false;
    *position++ = field - row.fields.begin();
  }
  columns = found;
  return true;
}

Code parse_code(std::string_view field, const Format& format, std::size_t line) {
  const std::string_view shown = field.substr(0, 40);
  require(has_hex_prefix(field), "line {}: '{}' must be hex and start with 0x", line, shown);
  Code code = 0;
  const char* last = field.data() + field.size();
  const auto [end, error] = std::from_chars(field.data() + 2, last, code, 16);
  require(error == std::errc{} && end == last && code <= format.mask(),
          "line {}: '{}' is not a {}-bit {} code", line, shown, format.bits, format.name);
  return code;
}

void require_full_cover(const RunTable& table, const Format& from) {
  require(!table.empty(), "it has no rows of first,last,output in 0x hex");
  const auto gap = [&](Code first, Code last) {
    return InputError("it has a gap: no row covers inputs {}..{}", from.hex(first), from.hex(last));
  };
  if (table.front().first != 0) throw gap(0, table.front().first - 1);
  for (auto run = table.begin(); run + 1 != table.end(); ++run) {
    if (run[1].first <= run->last)
      throw InputError("rows overlap: input {} is covered twice", from.hex(run[1].first));
    if (run[1].first != run->last + 1) throw gap(run->last + 1, run[1].first - 1);
  }
  if (table.back().last != from.mask()) throw gap(table.back().last + 1, from.mask());
}

}  // namespace

void append_run(RunTable& table, const OutputRun& run) {
  if (!table.empty() && table.back().output == run.output && table.back().specified == run.specified) {
    table.back().last = run.last;
  } else {
    table.push_back(run);
  }
}

RunTable parse_run_table(std::string_view text, const Format& from, const Format& to) {
  RunTable table;
  Columns columns;
  for_each_csv_row(text, [&](const CsvRow& row) {
    if (read_header(row, columns)) return;
    const bool is_title = table.empty() && std::ranges::count_if(row.fields, has_hex_prefix) < 2;
    if (is_title) return;
    require(row.fields.size() == columns.count, "line {}: expected {} values, found {}", row.line,
            columns.count, row.fields.size());
    const auto [first, last, output] = columns.position;
    table.push_back({parse_code(row.fields[first], from, row.line),
                     parse_code(row.fields[last], from, row.line),
                     parse_code(row.fields[output], to, row.line)});
    require(table.back().first <= table.back().last, "line {}: first is above last", row.line);
  });
  std::ranges::sort(table, {}, &OutputRun::first);
  require_full_cover(table, from);
  return table;
}

std::string format_run_table(const RunTable& table, const Format& from, const Format& to) {
  RunTable merged;
  for (const OutputRun& run : table) append_run(merged, {run.first, run.last, run.output});
  std::string text = "first,last,output\n";
  for (const OutputRun& run : merged) {
    fmt::format_to(std::back_inserter(text), "{},{},{}\n", from.hex(run.first), from.hex(run.last),
                   to.hex(run.output));
  }
  return text;
}

}  // namespace exactile
