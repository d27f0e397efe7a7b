#pragma once

#include "properties/judge/dump_files.hpp"
#include "properties/ops/op.hpp"

// A folder of inputs to run elsewhere, with the expected outputs and a manifest that holds their hashes.

namespace exactile {

constexpr int kPackSchema = 1;

struct PackOptions {
  std::string extension = ".bin";
  std::uint64_t seed = 1;
  bool exhaustive = false;  // every input of a 32-bit source, in order
  RawLayout layout;         // a byte order and a packing, for the files that they apply to
  std::int64_t cases = 32;  // of an op
  std::map<std::string, std::string> pins;
};

// These return a line that says what was written. The manifest comes last, so a pack that has one is whole.
std::string write_pack(const Path& folder, const Conversion& conversion, const PackOptions& options);
std::string write_pack(const Path& folder, const Op& op, const PackOptions& options);

/// A pack whose inputs have been checked against their hashes. It has a conversion or else an op.
struct StimulusPack {
  std::optional<Conversion> conversion;
  Path input;
  RawLayout layout;

  const Op* op = nullptr;
  struct Case {
    std::string folder;
    OpCase c;
    std::vector<std::string> outputs;
  };
  std::vector<Case> cases;
};

StimulusPack read_pack(const Path& folder);

/// The one file in the folder that has this stem and a tensor file's extension.
Path find_tensor_file(const Path& folder, const std::string& stem);

}  // namespace exactile
