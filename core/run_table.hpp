#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/format.hpp"

namespace exactile {

/// Every input code from `first` to `last` gives `output`.
struct OutputRun {
  Code first;
  Code last;
  Code output;
  bool specified = true;
  bool operator==(const OutputRun&) const = default;
};

/// Runs in order of input, covering every code of the source format once.
using RunTable = std::vector<OutputRun>;

constexpr std::uintmax_t kMaxRunTableBytes = std::uintmax_t{256} << 20;

/// Adds the next run, or lengthens the last one if the output is the same.
void append_run(RunTable& table, const OutputRun& run);

/// Reads CSV rows of `first,last,output`. A gap, an overlap or a code out of range is an InputError.
RunTable parse_run_table(std::string_view text, const Format& from, const Format& to);
std::string format_run_table(const RunTable& table, const Format& from, const Format& to);

}  // namespace exactile
