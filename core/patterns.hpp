#pragma once

#include <fnmatch.h>

#include <string>

namespace exactile {

/// A pattern is a shell glob, and selects whole ids or everything below a prefix: `law`, `convert/*/int8`.
inline bool selects(const std::string& pattern, const std::string& id) {
  const std::string trimmed = pattern.ends_with('/') ? pattern.substr(0, pattern.size() - 1) : pattern;
  return fnmatch(trimmed.c_str(), id.c_str(), FNM_LEADING_DIR | FNM_CASEFOLD) == 0;
}

}  // namespace exactile
