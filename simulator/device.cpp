#include "simulator/device.hpp"

#include <cstring>

#include "core/error.hpp"
#include "simulator/monitor.hpp"

namespace exactile {

std::byte* Core::reserve(std::int64_t size) {
  constexpr std::int64_t kMaxBytes = std::int64_t{1} << 32;
  require(size >= 0 && size <= kMaxBytes,
          "core {} asks for a buffer of {} bytes; the simulator's limit is 4 GiB", index_, size);
  return memory_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size + 2 * kRedZone)).get() +
         kRedZone;
}

Buffer Core::allocate(std::string_view name, std::int64_t size, Use use, Where where) {
  Buffer buffer{reserve(size), size};
  if (monitor_ != nullptr) buffer.id = monitor_->add_local(name, buffer, use, where);
  return buffer;
}

std::byte* Core::stand_in(std::int64_t size) {
  return static_cast<std::byte*>(std::memset(reserve(size), static_cast<int>(kPoison), size));
}

std::byte* Agent::checked(bool is_write, const Buffer& buffer, const Region& region, std::int64_t alignment,
                          Where where) {
  Monitor& monitor = *core_.monitor();
  if (reach_ == Reach::core) monitor.check_memory(index_, buffer, /*is_due_local=*/true, is_write, where);
  const bool fits = is_write ? monitor.write(index_, buffer, region, alignment, where)
                             : monitor.read(index_, buffer, region, alignment, where);
  return fits ? buffer.data + region.offset
              : core_.stand_in(std::max<std::int64_t>(region.end() - region.offset, 0));
}

void Agent::field(std::string_view name, std::int64_t value, std::int64_t limit, Where where) {
  if (core_.monitor() != nullptr) core_.monitor()->check_field(index_, name, value, limit, where);
}

Buffer Device::input(std::string_view name, std::span<const std::byte> bytes) {
  // One buffer type serves both directions; the monitor refuses a write to an input.
  Buffer buffer{const_cast<std::byte*>(bytes.data()), std::ssize(bytes)};
  if (monitor_ != nullptr) buffer.id = monitor_->add_global(name, buffer, Use::input, Contents::given);
  return buffer;
}

Buffer Device::output(std::string_view name, std::span<std::byte> bytes) {
  Buffer buffer{bytes.data(), std::ssize(bytes)};
  if (monitor_ != nullptr)
    buffer.id = monitor_->add_global(name, buffer, Use::output, Contents::undefined, {{0, buffer.size}});
  return buffer;
}

Buffer Device::in_place(std::string_view name, std::span<std::byte> bytes, std::vector<ByteRange> footprint) {
  Buffer buffer{bytes.data(), std::ssize(bytes)};
  if (monitor_ != nullptr)
    buffer.id = monitor_->add_global(name, buffer, Use::output, Contents::given, std::move(footprint));
  return buffer;
}

void Device::took(std::string_view path) {
  if (monitor_ != nullptr) monitor_->report().paths.insert(path);
}

void Device::admit_flaw(const std::string& flaw) {
  require(monitor_ != nullptr,
          "the native engine refuses this published plan, because {}; the simulator engine shows the fault",
          flaw);
  monitor_->report().plan_flaws.push_back(flaw);
}

void Device::launch(std::int64_t cores, const std::function<std::vector<std::string>()>& agents,
                    const std::function<void(Core&)>& kernel) {
  if (monitor_ != nullptr) monitor_->begin_launch(cores, agents());
  parallel_for(cores, threads_, [&](std::int64_t index) {
    Core core(machine_, monitor_, index);
    if (monitor_ != nullptr) monitor_->begin_core(index);
    kernel(core);
    if (monitor_ != nullptr) monitor_->end_core();
  });
  if (monitor_ != nullptr) monitor_->end_launch();
}

}  // namespace exactile
