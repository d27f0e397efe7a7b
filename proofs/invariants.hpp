#pragma once

#include <initializer_list>
#include <string>

#include "proofs/prove.hpp"

// Ready-made claims. A *slice* is anything with `begin` and `end`.

namespace exactile::proofs {

/// Claims that `slice_of(0)` to `slice_of(parts - 1)` lie end to end from 0 to `total`, and so cover each
/// item exactly once. Returns any one of those indices, so that the caller can go on to claim things of its
/// slice.
template <class Context, class SliceOf>
IntOf<Context> check_coverage(Context& c, const std::string& part, const IntOf<Context>& total,
                              const IntOf<Context>& parts, SliceOf slice_of) {
  const std::string claim = "the " + part + " slices cover everything exactly once";
  c.check(claim, (parts >= 1) | (total == 0), {{"slices", parts}, {"total", total}});
  const IntOf<Context> index = c.index(part, parts);
  const auto slice = slice_of(index);
  const IntOf<Context> due = index + 1 == parts ? total : slice_of(index + 1).begin;
  c.check(claim, ((index > 0) | (slice.begin == 0)) & (slice.begin <= slice.end) & (slice.end == due),
          {{"begin", slice.begin}, {"end", slice.end}, {"due end", due}});
  return index;
}

/// Claims that a loop of `times` steps and a tail does `total` items, and makes progress.
template <class Context>
void check_loop(Context& c, const std::string& loop, const IntOf<Context>& total, const IntOf<Context>& step,
                const IntOf<Context>& times, const IntOf<Context>& tail) {
  c.check("the " + loop + " loop makes progress", step >= 1, {{"step", step}});
  if (step < 1) return;
  c.check("the " + loop + " loop and its tail cover everything exactly once",
          (times >= 0) & (tail >= 0) & (tail <= step) & (times * step + tail == total),
          {{"times", times}, {"step", step}, {"tail", tail}, {"total", total}});
}

template <class Context>
void check_aligned(Context& c, const std::string& what, const IntOf<Context>& value,
                   const IntOf<Context>& unit) {
  c.check(what + " is aligned", value % unit == 0, {{"value", value}, {"unit", unit}});
}

/// Claims that the buffers, each rounded up to `unit`, fit in `capacity` together.
template <class Context>
void check_capacity(Context& c, const std::string& memory, std::initializer_list<IntOf<Context>> buffers,
                    const IntOf<Context>& unit, const IntOf<Context>& capacity) {
  IntOf<Context> needed = 0;
  for (const auto& bytes : buffers) {
    // A size that is what the others leave would make any sum fit.
    c.check("no buffer in " + memory + " has a negative size", bytes >= 0, {{"size", bytes}});
    needed += (bytes + (unit - 1)) / unit * unit;
  }
  c.check("the buffers fit " + memory, needed <= capacity, {{"needed", needed}, {"capacity", capacity}});
}

template <class Context>
void check_field(Context& c, const std::string& field, const IntOf<Context>& value,
                 const IntOf<Context>& limit) {
  c.check(field + " fits its field", (value >= 0) & (value <= limit), {{"value", value}, {"limit", limit}});
}

}  // namespace exactile::proofs
