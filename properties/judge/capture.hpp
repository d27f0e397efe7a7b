#pragma once

#include <functional>

#include "core/codes.hpp"
#include "core/result.hpp"
#include "properties/judge/observation.hpp"

// What goes wrong between a device's memory and the file, and is no fault of its arithmetic.

namespace exactile {

/// Whether a code would be right at a position of the window.
using Accepts = std::function<bool(std::size_t, Code)>;

/// Whether the outputs would be right if their bytes were swapped, or if they were moved along.
/// `start` is the position of the window in the whole output.
std::optional<Finding> find_misplaced_bytes(const Format& format, const Bytes& window, std::int64_t start,
                                            const Accepts& accepts);
/// The same for a conversion, whose inputs may have been swapped instead.
std::optional<Finding> find_misplaced_bytes(const Conversion& conversion, const Observations& window,
                                            std::int64_t start);

/// An output that is nowhere near what it should be.
struct WildOutput {
  std::int64_t position;
  Code expected;
  Code actual;
};

/// What a buffer held before the subject ran: a pattern of up to four bytes, or of one wider element.
struct Fill {
  std::vector<Code> pattern;
  std::int64_t first;
  std::int64_t last;

  bool holds(std::int64_t position, Code actual) const {
    return pattern[position % std::ssize(pattern)] == actual;
  }
  Finding finding(const Format& format, std::uint64_t count) const;
};

/// The fill that most of these hold, if there is one. They are in order of position.
std::optional<Fill> find_fill(const Format& format, std::span<const WildOutput> outputs);

/// "lane 5 of 8", if the mismatches counted by position modulo 64 are too few lanes for chance.
std::optional<std::string> confined_lanes(std::span<const std::uint64_t> lanes);

}  // namespace exactile
