#pragma once

#include <cstdint>
#include <functional>

namespace exactile {

/// The processors that this process may use.
int available_threads();

/// Calls `task(0)` to `task(count - 1)` on up to `threads` threads, the caller's among them.
/// An exception stops further tasks and is rethrown.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task);

}  // namespace exactile
