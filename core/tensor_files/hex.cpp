#include "core/tensor_files/hex.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/tensor_files/hex_words.hpp"

namespace exactile {
namespace {

constexpr std::size_t kMaxSegments = 1 << 20;

/// Words at consecutive addresses.
struct Segment {
  Code address;
  HexWord first;
  std::int64_t words = 0;
};

class HexArray {
 public:
  HexArray(const Path& path, Format format, Packing packing, HexColumn column, OnUnknown on_unknown)
      : words_(path),
        format_(std::move(format)),
        packing_(packing),
        column_(column),
        on_unknown_(std::move(on_unknown)) {
    survey();
    std::ranges::stable_sort(segments_, {}, &Segment::address);
    for (std::size_t i = 1; i < segments_.size(); ++i) {
      const Code due = segments_[i - 1].address + segments_[i - 1].words;
      const Segment& next = segments_[i];
      require(next.address >= due, "line {}: address @{:x} is given twice", next.first.line, next.address);
      require(next.address == due, "it has a gap: no word is given for addresses @{:x} to @{:x}", due,
              next.address - 1);
    }
  }

  std::int64_t size() const { return size_; }

  void read(std::span<std::byte> codes) {
    const int bytes = format_.bytes();
    for (std::size_t i = 0; i < codes.size() / bytes; ++i, ++element_) {
      const int slot = static_cast<int>(element_ % codes_per_word_);
      if (slot == 0) word_ = next_word();
      if (word_.has_unknown) on_unknown_(element_, word_.line);
      const int shift = (packing_ == Packing::high_first ? codes_per_word_ - 1 - slot : slot) * format_.bits;
      store_code(codes.data(), i, bytes,
                 packing_ == Packing::none ? word_.value : word_.value >> shift & format_.mask());
    }
  }

 private:
  /// Checks every word, and finds where each run of addresses starts.
  void survey() {
    Code address = 0;
    std::int64_t line = 0;
    int in_line = column_.count;
    const auto require_whole_line = [&] {
      require(column_.count == 0 || in_line == column_.count, "line {}: expected {} words, found {}", line,
              column_.count, in_line);
    };
    while (const std::optional<HexWord> word = words_.next()) {
      if (word->is_address) {
        address = word->value;
        continue;
      }
      if (column_.count > 0 && word->line != line) {
        require_whole_line();
        line = word->line;
        in_line = 0;
      }
      if (column_.count > 0 && in_line++ != column_.index) continue;
      require_fits(*word);
      if (segments_.empty() || segments_.back().address + segments_.back().words != address) {
        require(segments_.size() < kMaxSegments, "its addresses jump more than {} times", kMaxSegments);
        segments_.push_back({address, *word});
      }
      ++segments_.back().words;
      ++address;
      size_ += codes_per_word_;
    }
    require_whole_line();
  }

  void require_fits(const HexWord& word) {
    if (packing_ == Packing::none) {
      if (word.value <= low_bits(8 * format_.bytes())) return;
      throw InputError("line {}: {:x} is too wide for one {}-bit {} code", word.line, word.value,
                       format_.bits, format_.name);
    }
    if (size_ == 0) codes_per_word_ = std::max(4 * word.digits / format_.bits, 1);
    require(4 * word.digits == codes_per_word_ * format_.bits,
            "line {}: packed words must all have the same number of digits, for a whole number of codes",
            word.line);
  }

  HexWord next_word() {
    const bool starts_segment = left_ == 0;
    if (starts_segment) {
      words_.return_to(segments_.at(segment_).first);
      left_ = segments_[segment_++].words;
    }
    --left_;
    for (int skip = starts_segment ? 0 : column_.count - 1;;) {
      const std::optional<HexWord> word = words_.next();
      if (!word) throw InputError("it ended early");
      if (!word->is_address && skip-- <= 0) return *word;
    }
  }

  HexWords words_;
  Format format_;
  Packing packing_;
  HexColumn column_;
  OnUnknown on_unknown_;
  std::vector<Segment> segments_;
  std::int64_t size_ = 0;
  int codes_per_word_ = 1;

  std::size_t segment_ = 0;
  std::int64_t left_ = 0;
  std::int64_t element_ = 0;
  HexWord word_;
};

}  // namespace

StoredArray open_hex(const Path& path, const Format& format, Packing packing, HexColumn column,
                     const OnUnknown& on_unknown) {
  const auto array = std::make_shared<HexArray>(path, format, packing, column, on_unknown);
  return {format, {array->size()}, [array](std::span<std::byte> codes) { array->read(codes); }};
}

std::vector<int> hex_column_widths(const Path& path) {
  constexpr std::size_t kMostCounted = 64;
  HexWords words(path);
  std::vector<int> widths;
  std::int64_t line = 0;
  for (auto word = words.next(); word && widths.size() < kMostCounted && (line == 0 || word->line == line);
       word = words.next()) {
    if (word->is_address) continue;
    line = word->line;
    widths.push_back(word->digits);
  }
  return widths;
}

std::string hex_text(std::span<const std::byte> codes, int bytes) {
  std::string text;
  for (std::size_t i = 0; i < codes.size() / bytes; ++i)
    fmt::format_to(std::back_inserter(text), "{:0{}x}\n", load_code(codes.data(), i, bytes), 2 * bytes);
  return text;
}

}  // namespace exactile
