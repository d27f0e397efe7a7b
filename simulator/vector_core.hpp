#pragma once

#include <array>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <tuple>

#include "simulator/clocks.hpp"
#include "simulator/device.hpp"

namespace exactile {

/// MTE2 loads from global memory to the unified buffer (UB), and MTE3 stores back.
enum class Pipe { scalar, mte2, vector, mte3 };

constexpr std::int64_t kBlockBytes = 32;
constexpr std::int64_t whole_blocks(std::int64_t bytes) {
  return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

/// The operands of DataCopy and DataCopyPad. A gap runs from the end of one block to the start of the next.
struct Copy {
  Buffer local;
  std::int64_t local_offset;
  Buffer global;
  std::int64_t global_offset;
  std::int64_t block_length;  // DataCopyPad: bytes. DataCopy: 32-byte blocks.
  std::int64_t block_count = 1;
  std::int64_t local_gap = 0;   // 32-byte blocks
  std::int64_t global_gap = 0;  // as `block_length`
};

/// An Ascend vector core. The kernel is the scalar pipe's program: each call issues one instruction, which
/// runs when its pipe is not held by a flag. Without a monitor, instructions simply run in the order issued.
class VectorCore {
 public:
  explicit VectorCore(Core& core) : core_(core) {}

  Core& core() const { return core_; }
  Buffer allocate(std::string_view name, std::int64_t bytes, Where where = Where::current());

  void load_padded(const Copy& copy, Where where = Where::current()) { transfer(Pipe::mte2, copy, 1, where); }
  void store_padded(const Copy& copy, Where where = Where::current()) {
    transfer(Pipe::mte3, copy, 1, where);
  }
  void load(const Copy& copy, Where where = Where::current()) {
    transfer(Pipe::mte2, copy, kBlockBytes, where);
  }
  void store(const Copy& copy, Where where = Where::current()) {
    transfer(Pipe::mte3, copy, kBlockBytes, where);
  }

  /// `work(agent)` stands for this many vector instructions. It may run later, so it must capture by value
  /// whatever changes.
  template <class Work>
  void vector(std::int64_t instructions, const Work& work) {
    const auto run = [=, this](const Work& some) {
      Agent agent =
          begin(Pipe::vector, "vector", static_cast<double>(instructions) * core_.machine().vector_cycles);
      some(agent);
    };
    // Copying the work is dear beside one short row, so only a pipe that is held up does.
    if (state(Pipe::vector).awaited == nullptr) return run(work);
    issue(Pipe::vector, [=] { run(work); });
  }
  /// The scalar pipe, for reading the UB now.
  Agent scalar() { return begin(Pipe::scalar, nullptr, 0); }

  void set_flag(Pipe source, Pipe target, int id, Where where = Where::current());
  void wait_flag(Pipe source, Pipe target, int id, Where where = Where::current());
  /// Orders a pipe's later instructions after its earlier ones.
  void barrier(Pipe pipe);

  /// Reports the flags left set and the pipes left waiting.
  void finish();

 private:
  friend class Queue;

  struct Flag {
    std::optional<Clocks::Knowledge> signal;
    Where set_at;
    Pipe source = Pipe::scalar;
    bool may_stay_set = false;
  };
  struct PipeState {
    Flag* awaited = nullptr;
    Where waiting_at;
    std::list<std::function<void()>> held;
  };

  template <class Instruction>
  void issue(Pipe pipe, Instruction instruction) {
    if (state(pipe).awaited != nullptr) return state(pipe).held.push_back(std::move(instruction));
    instruction();
  }
  PipeState& state(Pipe pipe) { return pipes_[static_cast<std::size_t>(pipe)]; }
  Agent begin(Pipe pipe, const char* activity, double cycles);
  void transfer(Pipe pipe, const Copy& copy, std::int64_t unit, Where where);
  void move_blocks(Pipe pipe, const Copy& copy, std::int64_t unit, Where where);
  Flag& named_flag(Pipe source, Pipe target, int id, Where where);
  void signal(Flag& flag, Pipe source, Where where);
  void await(Flag& flag, Pipe target, Where where);
  void complain(Fault fault, Pipe pipe, Where where, const std::string& what);

  Core& core_;
  int buffers_ = 0;
  std::map<std::tuple<Pipe, Pipe, int>, Flag> flags_;
  std::array<PipeState, 4> pipes_;
};

/// Buffers that pass from a producer pipe to a consumer and back: acquire, push, pop, release. These are
/// Ascend C's AllocTensor, EnQue, DeQue and FreeTensor.
class Queue {
 public:
  Queue(VectorCore& core, std::string_view name, std::int64_t bytes, Pipe producer, Pipe consumer,
        int buffers = 2, Where where = Where::current());
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// The next buffer, whose contents are undefined.
  Buffer acquire(Where where = Where::current());
  void push(Where where = Where::current());
  Buffer pop(Where where = Where::current());
  void release(Where where = Where::current());

 private:
  enum Step { kAcquire, kPush, kPop, kRelease };

  /// The buffer whose turn it is for this step.
  std::size_t advance(Step step, Where where);

  VectorCore& core_;
  std::string name_;
  Pipe producer_;
  Pipe consumer_;
  Where created_at_;
  std::vector<Buffer> buffers_;
  std::vector<std::array<VectorCore::Flag*, 2>> flags_;  // filled, and free again
  std::array<std::size_t, 4> taken_{};
};

void launch_vector_cores(Device& device, std::int64_t cores, const std::function<void(VectorCore&)>& kernel);

}  // namespace exactile
