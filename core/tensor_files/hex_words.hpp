#pragma once

#include <optional>

#include "core/files.hpp"
#include "core/format.hpp"

namespace exactile {

struct HexWord {
  Code value = 0;
  int digits = 0;
  bool is_address = false;   // it began with @
  bool has_unknown = false;  // an X or Z digit, which reads as 0
  std::int64_t line = 0;
  std::int64_t position = 0;  // of its first character
};

/// Splits hex text into words, as Verilog's `$readmemh` does (IEEE 1364-2005, 17.2.9). Commas, semicolons,
/// `#` comments and a title above the first word are let through too.
class HexWords {
 public:
  explicit HexWords(const Path& path);

  std::optional<HexWord> next();
  /// The next word will be this one again.
  void return_to(const HexWord& word);

 private:
  int get();
  int peek() { return stream_.rdbuf()->sgetc(); }
  void skip_line();
  void skip_block_comment();
  void skip_titles();
  HexWord read_word();

  std::ifstream stream_;
  std::int64_t line_ = 1;
  std::int64_t position_ = 0;
  bool has_prefixes_ = false;
};

}  // namespace exactile
