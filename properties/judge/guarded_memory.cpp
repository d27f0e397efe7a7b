#include "properties/judge/guarded_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <system_error>

#include "properties/judge/subject.hpp"

namespace exactile {
namespace {

constexpr std::size_t kGuard = GuardedMemory::kGuardBytes;
constexpr std::byte kRedZoneFill{0xC3};

}  // namespace

GuardedMemory::GuardedMemory(std::size_t bytes) : size_((bytes + kGuard - 1) / kGuard * kGuard) {
  void* whole =
      mmap(nullptr, size_ + 2 * kGuard, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (whole != MAP_FAILED) begin_ = static_cast<std::byte*>(whole) + kGuard;
  if (whole == MAP_FAILED || mprotect(begin_, size_, PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot map guarded memory");
  }
}

GuardedMemory::~GuardedMemory() { munmap(begin_ - kGuard, size_ + 2 * kGuard); }

RedZones::RedZones(const GuardedMemory& memory, std::span<std::byte> buffer) {
  std::byte* end = buffer.data() + buffer.size();
  before_ = {buffer.data() - std::min(kBytes, buffer.data() - memory.begin()), buffer.data()};
  after_ = {end, end + std::min(kBytes, memory.end() - end)};
  for (const auto zone : {before_, after_})
    std::memset(zone.data(), static_cast<int>(kRedZoneFill), zone.size());
}

void RedZones::check(std::string_view name) const {
  for (const auto& [zone, where] : {std::pair(before_, "before the start of"), {after_, "past the end of"}}) {
    if (!zone.empty() &&
        (zone[0] != kRedZoneFill || std::memcmp(zone.data(), zone.data() + 1, zone.size() - 1) != 0))
      throw SubjectFault("out-of-bounds", fmt::format("writes {} its {}", where, name));
  }
}

}  // namespace exactile
