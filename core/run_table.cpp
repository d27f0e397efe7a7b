#include "core/run_table.hpp"

#include <algorithm>
#include <iterator>

#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/numbers.hpp"

namespace exactile {
namespace {

Code parse_code(std::string_view field, const Format& format, std::size_t line) {
  const std::string_view shown = field.substr(0, 40);
  require(has_hex_prefix(field), "line {}: '{}' must be hex and start with 0x", line, shown);
  const std::optional<Code> code = parse_hex(field);
  if (!code || *code > format.mask())
    throw InputError("line {}: '{}' is not a {}-bit {} code", line, shown, format.bits, format.name);
  return *code;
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
  for_each_csv_record(text, {"first", "last", "output"}, has_hex_prefix, [&](const CsvRow& row) {
    table.push_back({parse_code(row.fields[0], from, row.line), parse_code(row.fields[1], from, row.line),
                     parse_code(row.fields[2], to, row.line)});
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
