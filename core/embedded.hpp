#pragma once

#include <string_view>
#include <vector>

namespace exactile {

/// A text file compiled into the binary by `exactile_embed`; `name` has no folder or extension.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace exactile
