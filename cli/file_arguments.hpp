#pragma once

#include "cli/arguments.hpp"
#include "core/tensor_file.hpp"

namespace exactile::cli {

RawLayout layout_of(const LayoutArguments& arguments);

struct FileSide {
  FileKind kind;
  Format format;
};

/// Refuses a layout option that means nothing for any of the files.
void require_layout_applies(const LayoutArguments& arguments, const std::vector<FileSide>& files);

/// The layouts of a command's two files. An option without a prefix describes the main file; where it means
/// nothing for that one it describes the other, and a packing describes every file whose codes can share a
/// byte.
std::pair<RawLayout, RawLayout> layouts_of(const Arguments& arguments, const FileSide& main,
                                           const FileSide& other);

}  // namespace exactile::cli
