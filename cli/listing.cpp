#include <fmt/format.h>

#include <algorithm>

#include "cli/arguments.hpp"
#include "core/own_format.hpp"
#include "core/profile.hpp"
#include "optimized/simd/target.hpp"
#include "properties/ops/op.hpp"
#include "properties/suite/suite.hpp"
#include "reference/convert.hpp"

namespace exactile::cli {
namespace {

void print_format(const Format& format) {
  fmt::print("  {:<19} {:>2} bits, largest {}{}{}\n", format.name, format.bits,
             reference::decimal(format, format.largest_code()), format.has_infinity() ? ", infinities" : "",
             format.has_nan() ? ", NaN" : "");
}

void list_formats() { std::ranges::for_each(all_formats(), print_format); }

void list_modes() { fmt::print("  {}\n", fmt::join(names_of(Rounding{}), "\n  ")); }

void list_profiles() {
  for (const Profile& profile : all_profiles())
    fmt::print("  {:<21} {:<17} {}\n", profile.name, profile.version, profile.source);
}

void list_ops() {
  for (const Op& op : all_ops()) {
    fmt::print("  {:<22}{}\n{:23}", op.name, op.summary, "");
    for (const auto& [name, kind, fallback] : op.parameters) {
      if (kind == Parameter::attribute) fmt::print(" {}={}", name, fallback.empty() ? "..." : fallback);
      if (kind != Parameter::attribute)
        fmt::print(fmt::runtime(kind == Parameter::tensor ? " {}=FILE" : " [{}=FILE]"), name);
    }
    fmt::print("\n");
  }
}

void list_machines() {
  for (const Machine& machine : all_machines()) {
    fmt::print("  {:<12}{:>5} cores of {} bytes{}\n", machine.name, machine.cores, machine.memory,
               machine.family == MachineFamily::host ? "" : ", simulated");
  }
}

void list_targets() {
  for (const SimdTarget& target : simd_targets()) fmt::print("  {}\n", target.name);
}

void list_checks() {
  for (const Check& check : all_checks())
    fmt::print("  {}{}\n", check.id, check.in_default ? "" : "  (--full)");
}

struct Listing {
  std::string name;
  std::function<void()> print;
};

}  // namespace

int list_command(const Arguments& arguments) {
  const std::vector<Listing> all = {
      {"formats", list_formats},   {"modes", list_modes},     {"profiles", list_profiles}, {"ops", list_ops},
      {"machines", list_machines}, {"targets", list_targets}, {"checks", list_checks}};
  std::vector<Listing> wanted;
  for (const std::string& word : arguments.words) {
    wanted.push_back(is_definition_file(word)
                         ? Listing{word, [format = find_format(word)] { print_format(format); }}
                         : find_named(all, word, "list"));
  }
  for (const Listing& listing : wanted.empty() ? all : wanted) {
    fmt::print("{}:\n", listing.name);
    listing.print();
  }
  return 0;
}

int table_command(const Arguments& arguments) {
  const Conversion conversion = arguments.conversion.resolve();
  const RunTable table = reference::run_table(conversion);
  fmt::print("{}", format_run_table(table, conversion.from(), conversion.to()));
  Code unspecified = 0;
  for (const OutputRun& run : table) unspecified += run.specified ? 0 : run.last - run.first + 1;
  if (unspecified > 0)
    fmt::print(stderr, "{} inputs are unspecified; their rows show what `exactile convert` gives\n",
               unspecified);
  return 0;
}

}  // namespace exactile::cli
