#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/parallel.hpp"
#include "simulator/buffer.hpp"
#include "simulator/diagnostic.hpp"
#include "simulator/machine.hpp"

namespace exactile {

class Monitor;

/// One core's own memory, for as long as its part of a launch runs.
class Core {
 public:
  Core(const Machine& machine, Monitor* monitor, std::int64_t index)
      : machine_(machine), monitor_(monitor), index_(index) {}

  const Machine& machine() const { return machine_; }
  Monitor* monitor() const { return monitor_; }
  std::int64_t index() const { return index_; }
  /// Unchecked on the host, kernels work on global memory directly.
  bool uses_views() const { return monitor_ == nullptr && machine_.family == MachineFamily::host; }

  Buffer allocate(std::string_view name, std::int64_t size, Use use = Use::scratch,
                  Where where = Where::current());
  /// Poisoned memory to stand in for an access that is out of bounds, so that the run can go on.
  std::byte* stand_in(std::int64_t size);

 private:
  std::byte* reserve(std::int64_t size);

  const Machine& machine_;
  Monitor* monitor_;
  std::int64_t index_;
  std::vector<std::unique_ptr<std::byte[]>> memory_;
};

/// A worker or a pipe. Kernels get their pointers from it, so that the monitor sees every range.
class Agent {
 public:
  /// A worker or the vector pipe reaches only its core's own memory.
  enum class Reach { everywhere, core };

  Agent(Core& core, int index, Reach reach = Reach::everywhere) : core_(core), index_(index), reach_(reach) {}

  int index() const { return index_; }
  const std::byte* read(const Buffer& buffer, const Region& region, std::int64_t alignment = 1,
                        Where where = Where::current()) {
    return core_.monitor() != nullptr ? checked(false, buffer, region, alignment, where)
                                      : buffer.data + region.offset;
  }
  std::byte* write(const Buffer& buffer, const Region& region, std::int64_t alignment = 1,
                   Where where = Where::current()) {
    return core_.monitor() != nullptr ? checked(true, buffer, region, alignment, where)
                                      : buffer.data + region.offset;
  }
  /// Says that `value` goes into a hardware or vertex field that holds 0 to `limit`.
  void field(std::string_view name, std::int64_t value, std::int64_t limit, Where where = Where::current());

 protected:
  Core& core() const { return core_; }

 private:
  std::byte* checked(bool is_write, const Buffer& buffer, const Region& region, std::int64_t alignment,
                     Where where);

  Core& core_;
  int index_;
  Reach reach_;
};

/// A machine to launch one kernel on. With a monitor the cores run checked and in order; without, on threads.
class Device {
 public:
  explicit Device(const Machine& machine, Monitor* monitor = nullptr, int threads = available_threads())
      : machine_(machine), monitor_(monitor), threads_(monitor != nullptr ? 1 : threads) {}

  const Machine& machine() const { return machine_; }
  bool is_checked() const { return monitor_ != nullptr; }

  Buffer input(std::string_view name, std::span<const std::byte> bytes);
  /// The kernel must write every byte exactly once.
  Buffer output(std::string_view name, std::span<std::byte> bytes);
  /// The kernel may read it all, and must write the footprint exactly once and nothing else.
  Buffer in_place(std::string_view name, std::span<std::byte> bytes, std::vector<ByteRange> footprint);

  /// Records that a named path of the kernel ran. The name must be a literal.
  void took(std::string_view path);
  /// A published plan is about to do something wrong. That is only allowed under the monitor.
  void admit_flaw(const std::string& flaw);

  /// `agents` names each core's workers or pipes.
  void launch(std::int64_t cores, const std::function<std::vector<std::string>()>& agents,
              const std::function<void(Core&)>& kernel);

 private:
  const Machine& machine_;
  Monitor* monitor_;
  int threads_;
};

}  // namespace exactile
