#include "properties/judge/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstring>
#include <system_error>

namespace exactile {
namespace {

constexpr std::size_t kKeptErrorBytes = 600;

int checked(long result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  return static_cast<int>(result);
}

/// False at the deadline, or once it is cancelled.
bool await(std::span<pollfd> descriptors, Deadline deadline, const std::function<bool()>& is_cancelled = {}) {
  const double longest_poll = is_cancelled ? 0.25 : 1e3;
  for (;;) {
    const Seconds left = deadline - std::chrono::steady_clock::now();
    if (left.count() <= 0) return false;
    if (poll(descriptors.data(), descriptors.size(),
             static_cast<int>(std::ceil(1e3 * std::min(left.count(), longest_poll)))) > 0)
      return true;
    if (is_cancelled && is_cancelled()) return false;
  }
}

}  // namespace

void ChildProcess::Descriptor::reset(int next) {
  if (fd_ >= 0) close(fd_);
  fd_ = next;
}

ChildProcess::ChildProcess(const std::function<void()>& body) {
  Descriptor output_writer;
  Descriptor error_writer;
  const auto open_pipe = [](Descriptor& reader, Descriptor& writer) {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC));
    reader.reset(ends[0]);
    writer.reset(ends[1]);
  };
  open_pipe(input_reader_, input_);
  open_pipe(output_, output_writer);
  open_pipe(errors_, error_writer);
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = checked(fork());
  if (pid_ == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(input_reader_, STDIN_FILENO);
    dup2(output_writer, STDOUT_FILENO);
    dup2(error_writer, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    // An exception must not unwind into the parent's stack, whose destructors would then run twice.
    if (getppid() == parent) [&]() noexcept { body(); }();
    _exit(0);
  }
  setpgid(pid_, pid_);
  exit_.reset(checked(syscall(SYS_pidfd_open, pid_, 0)));
  for (const int ours : {int{input_}, int{output_}, int{errors_}}) fcntl(ours, F_SETFL, O_NONBLOCK);
}

ChildProcess::~ChildProcess() {
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void ChildProcess::read_errors() {
  std::array<char, 1 << 16> chunk;
  const ssize_t count = read(errors_, chunk.data(), chunk.size());
  if (count == 0) errors_.reset();
  error_tail_.append(chunk.data(), std::max<ssize_t>(count, 0));
  error_tail_.erase(0, error_tail_.size() - std::min(error_tail_.size(), kKeptErrorBytes));
}

std::optional<std::size_t> ChildProcess::exchange(std::span<const std::byte> input, bool then_close,
                                                  std::span<std::byte> output, Deadline deadline,
                                                  const std::function<bool()>& is_cancelled) {
  std::size_t received = 0;
  while (received < output.size()) {
    if (!input.empty())
      input = input.subspan(std::max<ssize_t>(write(input_, input.data(), input.size()), 0));
    if (input.empty() && then_close) input_.reset();
    std::array<pollfd, 3> ready = {
        {{output_, POLLIN}, {errors_, POLLIN}, {input.empty() ? -1 : int{input_}, POLLOUT}}};
    if (!await(ready, deadline, is_cancelled)) return std::nullopt;
    if (ready[1].revents != 0) read_errors();
    if (ready[0].revents == 0) continue;
    const ssize_t count = read(output_, &output[received], output.size() - received);
    if (count == 0) break;
    received += std::max<ssize_t>(count, 0);
  }
  return received;
}

std::optional<ChildProcess::Ending> ChildProcess::wait(Deadline deadline) {
  for (;;) {
    std::array<pollfd, 2> ready = {{{exit_, POLLIN}, {errors_, POLLIN}}};
    if (!await(ready, deadline)) return std::nullopt;
    if (ready[1].revents != 0) read_errors();
    if (ready[0].revents != 0) break;
  }
  // It is reaped only by the destructor, so that its id cannot pass to another process before the kill.
  siginfo_t info{};
  checked(waitid(P_PID, pid_, &info, WEXITED | WNOWAIT));
  return info.si_code == CLD_EXITED ? Ending{.status = info.si_status} : Ending{.signal = info.si_status};
}

std::string ChildProcess::Ending::in_words() const {
  if (signal == 0) return fmt::format("exits with status {}", status);
  const char* name = sigabbrev_np(signal);
  return fmt::format("dies of SIG{} ({})", name != nullptr ? name : "RT", strsignal(signal));
}

std::string ChildProcess::last_words() {
  read_errors();
  std::string words = error_tail_.substr(0, error_tail_.find_last_not_of(" \r\n") + 1);
  std::ranges::replace_if(words, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return words.empty() ? words : fmt::format(" after printing \"{}\"", words);
}

}  // namespace exactile
