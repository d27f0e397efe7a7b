#pragma once

#include "core/files.hpp"
#include "core/format.hpp"

// A user's own float format is named by its whole layout, as in `acme:e3m4b5:nan-at-top`. Results and replay
// files thus define it themselves, and need no file beside them.

namespace exactile {

/// Whether a name stands for a .toml file.
bool is_definition_file(std::string_view name);

Format read_format_file(const Path& path);

/// The format of such a name.
Format parse_own_format(std::string_view name);

}  // namespace exactile
