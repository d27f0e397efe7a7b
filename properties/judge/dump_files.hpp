#pragma once

#include "core/conversion.hpp"
#include "core/tensor_files/random_bits.hpp"

namespace exactile {

/// A subject's inputs and outputs. One file of hex lines `input output [flags]`, as TestFloat writes, may be
/// both.
struct DumpFiles {
  TensorPath input;
  TensorPath output;
  RawLayout input_layout;
  RawLayout output_layout;
  std::optional<TensorPath> random;
};

/// TestFloat's output has no usual extension, so a file whose lines have just its form may have any name.
TensorPath dump_path(const Path& name, const Conversion& conversion);

/// The elements from `start` on.
struct DumpChunk {
  std::int64_t start = 0;
  std::size_t count = 0;
  Bytes in;
  Bytes out;
  std::vector<std::uint32_t> random;  // empty if there is no file of them
  std::vector<std::pair<std::int64_t, std::int64_t>>
      unknown;  // the position and line of each with an X or Z digit
};

/// Reads the files of a dump in step.
class DumpReader {
 public:
  /// Throws an InputError if they differ in length or shape.
  DumpReader(const Conversion& conversion, const DumpFiles& files);
  DumpReader(const DumpReader&) = delete;
  DumpReader& operator=(const DumpReader&) = delete;

  std::int64_t size() const { return input_.size(); }
  bool has_flags() const { return has_flags_; }

  /// Null at the end. The chunk lasts until the next call.
  const DumpChunk* next();

 private:
  ReadOptions options_for(const Conversion& conversion, const DumpFiles& files, bool is_output);

  DumpChunk chunk_;
  bool has_flags_ = false;
  TensorReader input_;
  TensorReader output_;
  std::optional<RandomBitsReader> random_;
};

/// Throws an InputError that calls it a capture error, unless the output has `due` elements.
void require_length(const TensorReader& output, const std::string& name, std::int64_t due, Packing packing);

/// Extents of 1 do not count, and a flat array agrees with any shape.
bool shapes_agree(const Shape& a, const Shape& b);

}  // namespace exactile
