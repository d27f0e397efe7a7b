#pragma once

#include <algorithm>
#include <span>
#include <vector>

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
    std::int64_t begin;
    std::int64_t end;
    Contents contents;
    Access write;
    std::vector<Access> reads;  // since that write, the latest of each agent
  };

  void reset(std::int64_t size, Contents contents) {
    pages_.resize(1);
    pages_[0].clear();
    pages_[0].push_back({0, size, contents});
  }

  /// Calls `look(begin, end, segment)` for the part of each segment that lies in the range.
  template <class Look>
  void inspect(std::int64_t begin, std::int64_t end, Look look) const {
    for (const Page& page : std::span(pages_).subspan(page_at(begin))) {
      for (const Segment& segment : std::span(page).subspan(segment_at(page, begin))) {
        if (segment.begin >= end) return;
        look(std::max(begin, segment.begin), std::min(end, segment.end), segment);
      }
    }
  }

  /// The same for a range inside the buffer, after cutting at both its ends, so that `change` may alter them.
  template <class Change>
  void update(std::int64_t begin, std::int64_t end, Change change) {
    for_each_page(begin, end, [&](Page&, Page::iterator first, Page::iterator last) {
      for (; first != last; ++first) change(first->begin, first->end, *first);
    });
  }

  /// Shows `look` the old segments of the range, then joins them.
  template <class Look>
  void overwrite(std::int64_t begin, std::int64_t end, Contents contents, const Access& write, Look look) {
    for_each_page(begin, end, [&](Page& page, Page::iterator first, Page::iterator last) {
      for (auto old = first; old != last; ++old) look(old->begin, old->end, *old);
      first->end = last[-1].end;
      first->contents = contents;
      first->write = write;
      first->reads.clear();
      if (first + 1 != last) page.erase(first + 1, last);
    });
  }

 private:
  // Segments lie in order in short arrays, so that a cut moves few of them. Most buffers need only one.
  using Page = std::vector<Segment>;
  static constexpr std::size_t kPageSegments = 64;

  // Most accesses go on from the last one, into the last segment.
  std::size_t page_at(std::int64_t byte) const {
    if (byte >= pages_.back().front().begin) return pages_.size() - 1;
    return std::ranges::upper_bound(pages_, byte, {}, [](const Page& p) { return p.back().end; }) -
           pages_.begin();
  }
  static std::size_t segment_at(const Page& page, std::int64_t byte) {
    if (byte >= page.back().begin) return page.size() - (byte < page.back().end ? 1 : 0);
    return std::ranges::upper_bound(page, byte, {}, &Segment::end) - page.begin();
  }

  /// The index of the segment that starts at `byte`, after cutting one there if need be.
  static std::size_t cut(Page& page, std::int64_t byte) {
    const std::size_t index = segment_at(page, byte);
    if (index == page.size() || page[index].begin >= byte) return index;
    if (index + 1 == page.size()) {
      page.push_back(page.back());
    } else {
      page.insert(page.begin() + static_cast<std::ptrdiff_t>(index) + 1, page[index]);
    }
    page[index + 1].begin = page[index].end = byte;
    return index + 1;
  }

  template <class Visit>
  void for_each_page(std::int64_t begin, std::int64_t end, Visit visit) {
    while (begin < end) {
      const auto page = pages_.begin() + static_cast<std::ptrdiff_t>(page_at(begin));
      const auto first = static_cast<std::ptrdiff_t>(cut(*page, begin));
      const auto last = static_cast<std::ptrdiff_t>(cut(*page, end));
      begin = page->back().end;
      visit(*page, page->begin() + first, page->begin() + last);
      if (page->size() > kPageSegments) halve(page);
    }
  }

  void halve(std::vector<Page>::iterator page) {
    Page upper(std::move_iterator(page->begin() + kPageSegments / 2), std::move_iterator(page->end()));
    page->resize(kPageSegments / 2);
    pages_.insert(page + 1, std::move(upper));
  }

  std::vector<Page> pages_;
};

}  // namespace exactile
