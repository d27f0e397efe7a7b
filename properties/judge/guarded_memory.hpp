#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace exactile {

/// Memory between two pages that cannot be touched. It is shared with child processes.
class GuardedMemory {
 public:
  static constexpr std::size_t kGuardBytes = 1 << 16;  // a whole number of pages everywhere

  explicit GuardedMemory(std::size_t bytes);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  std::byte* begin() const { return begin_; }
  std::byte* end() const { return begin_ + size_; }

 private:
  std::size_t size_;
  std::byte* begin_ = nullptr;
};

/// The bytes on either side of a buffer in guarded memory, filled so that a write to them shows.
class RedZones {
 public:
  static constexpr std::ptrdiff_t kBytes = 512;

  RedZones(const GuardedMemory& memory, std::span<std::byte> buffer);

  /// Throws a SubjectFault if they have changed.
  void check(std::string_view name) const;

 private:
  std::span<std::byte> before_;
  std::span<std::byte> after_;
};

}  // namespace exactile
