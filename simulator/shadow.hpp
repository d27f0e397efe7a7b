#pragma once

#include <boost/container/small_vector.hpp>
#include <map>
#include <memory_resource>

#include "simulator/buffer.hpp"

namespace exactile {

/// One access: who made it, and as which of that agent's operations. Time 0 means that there was none.
struct Access {
  std::int32_t core = 0;
  std::int32_t agent = 0;
  std::int64_t time = 0;
  Where where;
};

enum class Contents { undefined, padding, given, written };

/// What is known about each byte of a buffer, kept by ranges.
class Shadow {
 public:
  struct Segment {
    std::int64_t end;
    Contents contents;
    Access write;
    boost::container::small_vector<Access, 2> reads;  // since that write, the latest of each agent
  };

  Shadow(std::int64_t size, Contents contents, std::pmr::memory_resource* pool) : segments_(pool) {
    segments_.emplace(0, Segment{size, contents});
  }

  /// Calls `look(begin, end, segment)` for the part of each segment that lies in the range.
  template <class Look>
  void inspect(std::int64_t begin, std::int64_t end, Look look) const {
    for (auto it = std::prev(segments_.upper_bound(begin)); it != segments_.end() && it->first < end; ++it) {
      if (it->second.end > begin) look(std::max(begin, it->first), std::min(end, it->second.end), it->second);
    }
  }

  /// The same, after splitting segments at both ends, so that `change` may alter them.
  template <class Change>
  void update(std::int64_t begin, std::int64_t end, Change change) {
    for (auto it = starting_at(begin); it != segments_.end() && it->first < end; ++it) {
      split(it, end);
      change(it->first, it->second.end, it->second);
    }
  }

  /// Shows `look` the old segments of the range, then makes it one segment.
  template <class Look>
  void overwrite(std::int64_t begin, std::int64_t end, Contents contents, const Access& write, Look look) {
    const auto first = starting_at(begin);
    for (auto it = first; it != segments_.end() && it->first < end;) {
      split(it, end);
      look(it->first, it->second.end, it->second);
      it = it == first ? std::next(it) : segments_.erase(it);
    }
    first->second.end = end;
    first->second.contents = contents;
    first->second.write = write;
    first->second.reads.clear();
  }

 private:
  using Segments = std::pmr::map<std::int64_t, Segment>;

  Segments::iterator starting_at(std::int64_t begin) {
    const auto it = std::prev(segments_.upper_bound(begin));
    return it->first == begin ? it : split(it, begin);
  }

  /// If `at` is inside the segment, cuts it there and returns the second half.
  Segments::iterator split(Segments::iterator it, std::int64_t at) {
    if (at >= it->second.end) return it;
    const auto second = segments_.emplace_hint(std::next(it), at, it->second);
    it->second.end = at;
    return second;
  }

  Segments segments_;
};

}  // namespace exactile
