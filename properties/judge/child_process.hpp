#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace exactile {

using Seconds = std::chrono::duration<double>;
using Deadline = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

inline Deadline after(Seconds seconds) { return std::chrono::steady_clock::now() + seconds; }

/// A forked copy of this process, with pipes for its three standard streams. It dies with the thread that
/// made it, and whatever it starts is killed with this object.
class ChildProcess {
 public:
  explicit ChildProcess(const std::function<void()>& body);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Writes `input` and reads meanwhile, until `output` is full or the child closes it. Returns how many
  /// bytes came, or nothing at the deadline or once `is_cancelled` says so.
  std::optional<std::size_t> exchange(std::span<const std::byte> input, bool then_close,
                                      std::span<std::byte> output, Deadline deadline,
                                      const std::function<bool()>& is_cancelled = {});

  struct Ending {
    int signal = 0;
    int status = 0;  // if there was no signal

    /// "dies of SIGSEGV (Segmentation fault)" or "exits with status 3"
    std::string in_words() const;
  };
  /// Nothing at the deadline.
  std::optional<Ending> wait(Deadline deadline);

  /// The end of what it has written to standard error, as a clause to append to a message; or nothing.
  std::string last_words();

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { reset(); }
    void reset(int next = -1);
    operator int() const { return fd_; }

   private:
    int fd_ = -1;
  };

  void read_errors();

  pid_t pid_;
  Descriptor input_;
  Descriptor input_reader_;  // held open, so that a child that stops reading raises no SIGPIPE here
  Descriptor output_;
  Descriptor errors_;
  Descriptor exit_;
  std::string error_tail_;
};

}  // namespace exactile
