#pragma once

#include <memory>

#include "properties/judge/child_process.hpp"
#include "properties/judge/subject.hpp"

namespace exactile {

/// Someone else's code: a symbol in a shared library, a shell command, or a function of this program that is
/// not trusted to run in this process.
struct Program {
  std::string library;
  std::string symbol;
  std::string command;
  double timeout = 10;   // seconds for one call
  ConvertCall function;  // in place of the library

  std::string name() const;
  SubjectOrigin origin() const;
  static Program of(const SubjectOrigin& origin);
};

/// All the tries at shrinking one failure get this long, since each try of a hang waits.
constexpr double kShrinkSeconds = 6;

/// Bounds each call. After one has hung, the calls that shrink it get only a few times what the others took.
class CallTimer {
 public:
  CallTimer(double timeout, double least) : timeout_(timeout), least_(least) {}

  Deadline start();
  void stop();
  [[noreturn]] void hung(ChildProcess& child);

 private:
  Seconds timeout_;
  Seconds least_;
  Seconds slowest_{};
  Deadline started_;
  bool has_hung_ = false;
};

struct NamedBuffer {
  std::string_view name;
  std::span<const std::byte> bytes;
};

/// A library's symbol, called in a process of its own. That shares only the GuardedMemory that exists when
/// this object is made. A crash, a hang or a touch of a guard page is a SubjectFault.
class LibraryWorker {
 public:
  /// Throws an InputError if the library or the symbol cannot be loaded.
  explicit LibraryWorker(Program program);

  /// `void f(const void* in, void* out, size_t count, const uint32_t* random)`; it need not declare the last.
  void convert(const Elements& elements, std::span<const NamedBuffer> buffers);
  /// `int f(const void* argument)`
  int call(const void* argument, std::span<const NamedBuffer> buffers);

  struct Request;

 private:
  void start();
  int perform(const Request& request, std::span<const NamedBuffer> buffers);

  Program program_;
  CallTimer timer_;
  std::unique_ptr<ChildProcess> child_;
};

/// A shell command, started afresh for each batch.
class Command {
 public:
  static constexpr int kDeclines = 77;  // the exit status for a case that it does not support

  explicit Command(Program program);

  /// Its output, or nothing if it declines. Any other exit status but 0, or over `most` bytes, is a
  /// SubjectFault. Throws an InputError if the shell cannot run it.
  std::optional<Bytes> run(std::span<const std::byte> input, std::size_t most);
  /// The same, where the output must be exactly `size` bytes.
  std::optional<Bytes> run_exactly(std::span<const std::byte> input, std::size_t size);

 private:
  Program program_;
  CallTimer timer_;
};

}  // namespace exactile
