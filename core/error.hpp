#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace exactile {

/// The request or its input is at fault, so nothing was judged. The CLI exits with status 2.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// Throws an InputError with the message unless the condition holds.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) throw InputError(message, std::forward<Args>(args)...);
}

/// Runs `read`, and puts `where` in front of its complaint.
template <class Read>
auto reading(std::string_view where, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError("{}: {}", where, error.what());
  }
}

}  // namespace exactile
