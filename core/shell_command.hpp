#pragma once

#include <string>
#include <vector>

namespace exactile {

/// The line that a POSIX shell splits back into these words.
std::string shell_command(const std::vector<std::string>& words);

}  // namespace exactile
