#include "simulator/vector_core.hpp"

#include <fmt/core.h>

#include <cstring>

#include "core/error.hpp"
#include "simulator/monitor.hpp"

namespace exactile {
namespace {

constexpr int kMaxBuffers = 64;
constexpr int kMaxFlagId = 7;
constexpr std::int64_t kMaxBlocksInLength = 65535;

int agent_of(Pipe pipe) { return static_cast<int>(pipe); }

}  // namespace

Buffer VectorCore::allocate(std::string_view name, std::int64_t bytes, Where where) {
  if (bytes <= 0)
    complain(Fault::field_overflow, Pipe::scalar, where,
             fmt::format("gives buffer {} a length of {}", name, bytes));
  if (++buffers_ == kMaxBuffers + 1)
    complain(Fault::capacity, Pipe::scalar, where, fmt::format("asks for more than {} buffers", kMaxBuffers));
  return core_.allocate(name, whole_blocks(std::max<std::int64_t>(bytes, 0)), Use::scratch, where);
}

Agent VectorCore::begin(Pipe pipe, const char* activity, double cycles) {
  if (Monitor* monitor = core_.monitor()) {
    Clocks& clocks = monitor->clocks();
    clocks.begin_operation(agent_of(pipe), pipe == Pipe::scalar);
    clocks.cycle(agent_of(pipe)) =
        std::max(clocks.cycle(agent_of(pipe)), clocks.cycle(agent_of(Pipe::scalar)));
    if (activity != nullptr) monitor->spend(agent_of(pipe), activity, cycles);
  }
  return {core_, agent_of(pipe), pipe == Pipe::vector ? Agent::Reach::core : Agent::Reach::everywhere};
}

void VectorCore::transfer(Pipe pipe, const Copy& copy, std::int64_t unit, Where where) {
  const Machine& machine = core_.machine();
  Agent agent(core_, agent_of(pipe));
  const bool padded = unit == 1;
  agent.field("blockCount", copy.block_count, machine.block_count_limit, where);
  agent.field("blockLen", copy.block_length, padded ? machine.block_bytes_limit : kMaxBlocksInLength, where);
  agent.field("the UB gap", copy.local_gap, padded ? machine.local_gap_limit : kMaxBlocksInLength, where);
  agent.field("the global gap", copy.global_gap, padded ? machine.global_gap_limit : kMaxBlocksInLength,
              where);
  issue(pipe, [=, this] { move_blocks(pipe, copy, unit, where); });
}

void VectorCore::move_blocks(Pipe pipe, const Copy& copy, std::int64_t unit, Where where) {
  const std::int64_t length = copy.block_length * unit;
  const Region local{copy.local_offset, length, copy.block_count,
                     whole_blocks(length) + copy.local_gap * kBlockBytes};
  const Region global{copy.global_offset, length, copy.block_count, length + copy.global_gap * unit};
  if (local.empty()) return;
  const bool loads = pipe == Pipe::mte2;
  const Machine& machine = core_.machine();
  Agent agent = begin(
      pipe, loads ? "load" : "store",
      machine.copy_cycles + static_cast<double>(length * copy.block_count) / machine.copy_bytes_per_cycle);

  if (Monitor* monitor = core_.monitor()) {
    monitor->check_memory(agent.index(), copy.local, /*is_due_local=*/true, loads, where);
    monitor->check_memory(agent.index(), copy.global, /*is_due_local=*/false, !loads, where);
  }
  const std::byte* from =
      loads ? agent.read(copy.global, global, 1, where) : agent.read(copy.local, local, kBlockBytes, where);
  std::byte* to =
      loads ? agent.write(copy.local, local, kBlockBytes, where) : agent.write(copy.global, global, 1, where);
  if (Monitor* monitor = core_.monitor(); monitor != nullptr && loads && local.fits(copy.local)) {
    monitor->write(agent.index(), copy.local,
                   {local.offset + length, whole_blocks(length) - length, local.count, local.pitch}, 1, where,
                   Contents::padding);
  }
  if (local.is_contiguous() && global.is_contiguous()) {
    std::memcpy(to, from, length * copy.block_count);
    return;
  }
  for (std::int64_t block = 0; block < copy.block_count; ++block) {
    std::memcpy(to + block * (loads ? local : global).pitch, from + block * (loads ? global : local).pitch,
                length);
  }
}

VectorCore::Flag& VectorCore::named_flag(Pipe source, Pipe target, int id, Where where) {
  Agent(core_, agent_of(Pipe::scalar)).field("a flag id", id, kMaxFlagId, where);
  return flags_[{source, target, id}];
}

void VectorCore::set_flag(Pipe source, Pipe target, int id, Where where) {
  if (core_.monitor() != nullptr) signal(named_flag(source, target, id, where), source, where);
}

void VectorCore::wait_flag(Pipe source, Pipe target, int id, Where where) {
  if (core_.monitor() != nullptr) await(named_flag(source, target, id, where), target, where);
}

void VectorCore::barrier(Pipe pipe) {
  if (Monitor* monitor = core_.monitor())
    issue(pipe,
          [=] { monitor->clocks().acquire(agent_of(pipe), monitor->clocks().release(agent_of(pipe))); });
}

void VectorCore::signal(Flag& flag, Pipe source, Where where) {
  issue(source, [=, this, &flag] {
    if (flag.signal)
      complain(Fault::unbalanced_flag, source, where, "sets a flag again before anything waited for it");
    flag.signal = core_.monitor()->clocks().release(agent_of(source));
    flag.set_at = where;
    flag.source = source;
    for (const Pipe pipe : {Pipe::mte2, Pipe::vector, Pipe::mte3}) {
      PipeState& waiter = state(pipe);
      if (waiter.awaited != &flag) continue;
      waiter.awaited = nullptr;
      await(flag, pipe, waiter.waiting_at);
      while (waiter.awaited == nullptr && !waiter.held.empty()) {
        const std::function<void()> instruction = std::move(waiter.held.front());
        waiter.held.pop_front();
        instruction();
      }
    }
  });
}

void VectorCore::await(Flag& flag, Pipe target, Where where) {
  issue(target, [=, this, &flag] {
    if (flag.signal) {
      core_.monitor()->clocks().acquire(agent_of(target), *flag.signal);
      flag.signal.reset();
    } else if (target == Pipe::scalar) {
      complain(Fault::deadlock, target, where,
               "waits for a flag that is not set, and so can issue nothing that would set it");
    } else {
      state(target).awaited = &flag;
      state(target).waiting_at = where;
    }
  });
}

void VectorCore::finish() {
  for (const Pipe pipe : {Pipe::mte2, Pipe::vector, Pipe::mte3}) {
    if (state(pipe).awaited != nullptr)
      complain(Fault::deadlock, pipe, state(pipe).waiting_at, "waits for a flag that is never set");
  }
  for (const auto& [key, flag] : flags_) {
    if (flag.signal && !flag.may_stay_set)
      complain(Fault::unbalanced_flag, flag.source, flag.set_at,
               "sets a flag, or queues a buffer, that nothing waits for");
  }
}

void VectorCore::complain(Fault fault, Pipe pipe, Where where, const std::string& what) {
  if (Monitor* monitor = core_.monitor())
    monitor->complain(fault, monitor->party(agent_of(pipe), where) + " " + what);
}

Queue::Queue(VectorCore& core, std::string_view name, std::int64_t bytes, Pipe producer, Pipe consumer,
             int buffers, Where where)
    : core_(core), name_(name), producer_(producer), consumer_(consumer), created_at_(where) {
  require(buffers >= 1, "queue {} needs at least one buffer, not {}", name, buffers);
  for (int i = 0; i < buffers; ++i) {
    buffers_.push_back(core.allocate(fmt::format("{}[{}]", name, i), bytes, where));
    const int id = -core.buffers_;  // clear of the kernel's own
    flags_.push_back({&core.flags_[{producer, consumer, id}], &core.flags_[{consumer, producer, id}]});
    flags_.back()[1]->may_stay_set = true;
  }
}

Queue::~Queue() {
  if (taken_[kAcquire] == taken_[kRelease]) return;
  core_.complain(
      Fault::unbalanced_flag, Pipe::scalar, created_at_,
      fmt::format("acquires {} buffers of {} and releases {}", taken_[kAcquire], name_, taken_[kRelease]));
}

std::size_t Queue::advance(Step step, Where where) {
  static constexpr std::array kProblems = {
      "waits for a free buffer of", "pushes a buffer that it has not acquired from",
      "waits on the empty queue", "releases a buffer that it has not popped from"};
  const std::size_t available = step == kAcquire ? taken_[kRelease] + buffers_.size() : taken_[step - 1];
  if (taken_[step] >= available) {
    core_.complain(step == kAcquire || step == kPop ? Fault::deadlock : Fault::unbalanced_flag, Pipe::scalar,
                   where, fmt::format("{} {}", kProblems[step], name_));
  }
  return taken_[step]++ % buffers_.size();
}

Buffer Queue::acquire(Where where) {
  const std::size_t slot = advance(kAcquire, where);
  if (Monitor* monitor = core_.core().monitor()) {
    if (taken_[kAcquire] > buffers_.size()) core_.await(*flags_[slot][1], producer_, where);
    core_.issue(producer_, [monitor, buffer = buffers_[slot]] { monitor->forget(buffer); });
  }
  return buffers_[slot];
}

void Queue::push(Where where) {
  const std::size_t slot = advance(kPush, where);
  if (core_.core().monitor() != nullptr) core_.signal(*flags_[slot][0], producer_, where);
}

Buffer Queue::pop(Where where) {
  const std::size_t slot = advance(kPop, where);
  if (core_.core().monitor() != nullptr) core_.await(*flags_[slot][0], consumer_, where);
  return buffers_[slot];
}

void Queue::release(Where where) {
  const std::size_t slot = advance(kRelease, where);
  if (core_.core().monitor() != nullptr) core_.signal(*flags_[slot][1], consumer_, where);
}

void launch_vector_cores(Device& device, std::int64_t cores, const std::function<void(VectorCore&)>& kernel) {
  const auto agents = [] {
    return std::vector<std::string>{"scalar pipe", "MTE2 pipe", "vector pipe", "MTE3 pipe"};
  };
  device.launch(cores, agents, [&](Core& core) {
    VectorCore vector_core(core);
    kernel(vector_core);
    vector_core.finish();
  });
}

}  // namespace exactile
