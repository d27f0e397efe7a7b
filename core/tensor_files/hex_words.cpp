#include "core/tensor_files/hex_words.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/numbers.hpp"

namespace exactile {
namespace {

constexpr int kMaxDigits = 16;
constexpr std::size_t kMaxTitleBytes = 4096;

enum Kind : std::uint8_t { kUnknown = 16, kUnderscore, kSeparator, kOther };

/// For each character, its value as a digit, or else its kind.
constexpr auto kKinds = [] {
  std::array<std::uint8_t, 256> kinds{};
  kinds.fill(kOther);
  for (int digit = 0; digit < 16; ++digit)
    kinds["0123456789abcdef"[digit]] = kinds["0123456789ABCDEF"[digit]] = digit;
  for (const char c : std::string_view("xXzZ")) kinds[c] = kUnknown;
  for (const char c : std::string_view(" \t\r\n\f\v,;\"\x1a")) kinds[c] = kSeparator;
  kinds['_'] = kUnderscore;
  return kinds;
}();

int kind_of(int c) { return c == EOF ? int{kSeparator} : int{kKinds[c]}; }

/// One stray letter is a damaged word, which must not be passed over. Three are prose.
bool is_title(std::string_view line) {
  line = line.substr(0, line.find_first_of("/#"));
  const auto is_letter = [](unsigned char c) { return kKinds[c] == kOther && std::isalpha(c) != 0; };
  const std::string_view first = line.substr(0, line.find_first_of(" \t,;"));
  const bool starts_with_data = !first.empty() && std::ranges::none_of(first, is_letter) &&
                                first.find_first_of("0123456789") != std::string_view::npos;
  return !starts_with_data && std::ranges::count_if(line, is_letter) >= 3;
}

}  // namespace

HexWords::HexWords(const Path& path) : stream_(open_input(path)) {
  skip_titles();
  // To Verilog, 0x3f has an unknown digit. It has a prefix only where the first word has one too.
  std::optional<HexWord> first = next();
  const std::optional<HexWord> start = first;
  while (first && first->is_address) first = next();
  if (first) {
    return_to(*first);
    std::array<char, 3> head{};
    stream_.rdbuf()->sgetn(head.data(), head.size());
    has_prefixes_ = parse_hex({head.data(), head.size()}).has_value();
  }
  if (start) return_to(*start);
}

int HexWords::get() {
  const int c = stream_.rdbuf()->sbumpc();
  position_ += c != EOF ? 1 : 0;
  line_ += c == '\n' || (c == '\r' && peek() != '\n') ? 1 : 0;
  return c;
}

void HexWords::return_to(const HexWord& word) {
  stream_.rdbuf()->pubseekpos(word.position);
  position_ = word.position;
  line_ = word.line;
}

void HexWords::skip_line() {
  for (const std::int64_t line = line_; line == line_ && get() != EOF;) {
  }
}

void HexWords::skip_block_comment() {
  const std::int64_t opened = line_;
  for (int c = get(); c != '*' || peek() != '/'; c = get())
    require(c != EOF, "line {}: the comment that starts here never ends", opened);
  get();
}

void HexWords::skip_titles() {
  std::string head(kMaxTitleBytes, '\0');
  head.resize(stream_.rdbuf()->sgetn(head.data(), std::ssize(head)));
  require(head.find('\0') == std::string::npos, "it is binary or UTF-16, and not hex text");
  return_to({.line = 1, .position = head.starts_with("\xEF\xBB\xBF") ? 3 : 0});
  while (position_ < std::ssize(head)) {
    const std::string_view rest = std::string_view(head).substr(position_);
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    const bool is_blank = std::ranges::all_of(line, [](unsigned char c) { return kKinds[c] == kSeparator; });
    if (line.find("/*") != std::string_view::npos) return;
    if (!is_blank && !is_title(line) && !line.starts_with("//") && !line.starts_with('#')) return;
    skip_line();
  }
}

HexWord HexWords::read_word() {
  HexWord word{.line = line_, .position = position_};
  word.is_address = peek() == '@' && get() == '@';
  bool had_prefix = false;
  for (int c = peek(); kind_of(c) != kSeparator && c != '/' && c != '#'; c = peek()) {
    const int kind = kind_of(get());
    if (kind == kOther) {
      throw InputError("line {}: {} is not a hex digit", line_,
                       std::isprint(c) != 0 ? fmt::format("'{:c}'", c) : fmt::format("byte 0x{:02x}", c));
    }
    if (kind == kUnderscore) continue;
    if ((has_prefixes_ || word.is_address) && !had_prefix && word.digits == 1 && word.value == 0 &&
        std::tolower(c) == 'x') {
      had_prefix = true;
      word.digits = 0;
      continue;
    }
    require(++word.digits <= kMaxDigits, "line {}: a word has more than {} digits", line_, kMaxDigits);
    word.has_unknown = word.has_unknown || kind == kUnknown;
    word.value = word.value << 4 | (kind & 15);
  }
  require(word.digits > 0 && !(word.is_address && word.has_unknown), "line {}: a word has no value", line_);
  require(had_prefix || !has_prefixes_ || word.is_address,
          "line {}: this word has no 0x, though the first has; to Verilog that x is an unknown digit", line_);
  return word;
}

std::optional<HexWord> HexWords::next() {
  for (int c = peek(); c != EOF; c = peek()) {
    if (kind_of(c) != kSeparator && c != '/' && c != '#') return read_word();
    get();
    if (c == '#' || (c == '/' && peek() == '/')) {
      skip_line();
    } else if (c == '/') {
      require(get() == '*', "line {}: '/' starts no comment", line_);
      skip_block_comment();
    }
  }
  return std::nullopt;
}

}  // namespace exactile
