#pragma once

#include "optimized/planners/arithmetic.hpp"
#include "properties/faults/seeded_fault.hpp"

namespace exactile::faults {

/// A plain planner for the scatter, to plant faults in. Cores share the rows; a tile is some rows of some
/// columns. Each of two sets of buffers has 2 bytes an update, 1 a result, and 4 each a scale and a zero
/// point.
template <class I>
struct CachePlan {
  static constexpr int kMostRows = 255;  // the vector instruction's repeat field
  static constexpr int kScratch = 32;

  Planted planted;
  I rows;
  I channels;
  I cores;
  I ub;

  I rows_each() const {
    if (planted("remainder-dropped")) return greater<I>(1, rows / cores);
    if (planted("fewer-rows-than-cores") && rows < cores) return rows / cores;
    if (planted("rows-in-32-bits")) return ceil_div(wrap_unsigned(rows, 32), cores);
    if (planted("ceiling-in-32-bits")) return wrap_unsigned<I>(rows + cores - 1, 32) / cores;
    if (planted("share-in-16-bits")) return lesser<I>(ceil_div(rows, cores), 65535 * 64);
    if (planted("one-row-over") && cores >= 8 && rows == cores + 1) return 1;
    return ceil_div(rows, cores);
  }

  I cores_used() const { return planted("cores-in-8-bits") ? wrap_unsigned(cores, 8) : cores; }

  Slice<I> rows_of(const I& core) const {
    Slice<I> share = stepped(rows, rows_each(), core);
    if (planted("starts-early")) share.begin = greater<I>(share.begin - 1, 0);
    if (planted("start-in-int32")) share.begin = wrap_signed(share.begin, 32);
    if (planted("start-in-uint32")) share.begin = wrap_unsigned(share.begin, 32);
    if (planted("end-at-2^32") && share.end == std::int64_t{1} << 32) share.end = 0;
    return share;
  }

  I room() const {
    return (ub - (planted("scratch-forgotten") ? 0 : kScratch)) / (planted("single-buffer-budget") ? 1 : 2);
  }

  I columns() const { return lesser<I>(round_up(channels, 32), room() / 11 / 32 * 32); }

  I tile_rows() const {
    const I per_row = planted("output-forgotten") ? 2 : 3;
    const I fitted = (room() / columns() - (planted("scales-forgotten") ? 0 : 8)) / per_row;
    if (planted("no-cap-on-rows")) return fitted;
    return lesser<I>(fitted, kMostRows + (planted("cap-one-too-high") ? 1 : 0));
  }
};

}  // namespace exactile::faults
