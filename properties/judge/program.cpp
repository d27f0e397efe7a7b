#include "properties/judge/program.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "properties/judge/guarded_memory.hpp"

namespace exactile {

struct LibraryWorker::Request {
  Elements elements;
  const void* argument;  // if it is not a conversion
};

namespace {

// A large library can take longer to load than a user would allow one call.
constexpr double kLeastLoadSeconds = 60;

struct Reply {
  std::int64_t result;
  const std::byte* bad_address;  // if the call met a page that it may not touch
};

int reply_descriptor = -1;

void send(const Reply& reply) {
  if (write(reply_descriptor, &reply, sizeof reply) != sizeof reply) _exit(1);
}

void report_bad_addresses() {
  static std::array<std::byte, 1 << 16> stack;
  const stack_t alternate{stack.data(), 0, stack.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
    if (info->si_code == SEGV_ACCERR) send({0, static_cast<const std::byte*>(info->si_addr)});
    raise(signal);
  };
  sigaction(SIGSEGV, &action, nullptr);
}

void serve(const Program& program) {
  // The subject may print and read as it likes, so the pipes move out of its way.
  const int requests = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 100);
  reply_descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 100);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  void* library = program.function ? nullptr : dlopen(program.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, program.symbol.c_str()) : nullptr;
  if (symbol == nullptr && !program.function) {
    const char* reason = dlerror();
    std::fputs(reason != nullptr ? reason : "the symbol is null", stderr);
    _exit(1);
  }
  report_bad_addresses();
  send({});
  for (LibraryWorker::Request request{}; read(requests, &request, sizeof request) == sizeof request;) {
    const auto [in, out, count, random] = request.elements;
    if (program.function) {
      program.function(request.elements);
      send({});
    } else if (request.argument != nullptr) {
      send({reinterpret_cast<int (*)(const void*)>(symbol)(request.argument)});
    } else {
      reinterpret_cast<void (*)(const void*, void*, std::size_t, const std::uint32_t*)>(symbol)(
          in, out, count, random);
      send({});
    }
  }
}

std::optional<std::string> stray_access(const std::byte* address, std::span<const NamedBuffer> buffers) {
  std::optional<std::string> words;
  std::ptrdiff_t nearest = GuardedMemory::kGuardBytes;
  for (const auto& [name, bytes] : buffers) {
    const bool is_before = address < bytes.data();
    const std::ptrdiff_t distance =
        is_before ? bytes.data() - address : address - (bytes.data() + bytes.size()) + 1;
    if (distance > nearest) continue;
    nearest = distance;
    words = fmt::format("reaches {} its {}", is_before ? "before the start of" : "past the end of", name);
  }
  return words;
}

}  // namespace

std::string Program::name() const {
  if (function) return symbol;
  return command.empty() ? fmt::format("{} in {}", symbol, std::filesystem::path(library).filename().string())
                         : command;
}

SubjectOrigin Program::origin() const {
  if (function) return {};
  if (!command.empty())
    return {{"kind", "command"}, {"command", command}, {"timeout", fmt::to_string(timeout)}};
  return {
      {"kind", "library"}, {"library", library}, {"symbol", symbol}, {"timeout", fmt::to_string(timeout)}};
}

Program Program::of(const SubjectOrigin& origin) {
  const auto field = [&](const char* key) { return origin.contains(key) ? origin.at(key) : std::string(); };
  const Program program{field("library"), field("symbol"), field("command"),
                        parse_number<double>(field("timeout")).value_or(0)};
  require(program.timeout > 0 && program.command.empty() != program.library.empty(),
          "its subject is damaged");
  return program;
}

Deadline CallTimer::start() {
  started_ = std::chrono::steady_clock::now();
  return started_ + (has_hung_ ? std::min(timeout_, std::max(least_, 5 * slowest_)) : timeout_);
}

void CallTimer::stop() {
  slowest_ = std::max<Seconds>(slowest_, std::chrono::steady_clock::now() - started_);
}

void CallTimer::hung(ChildProcess& child) {
  has_hung_ = true;
  throw SubjectFault("timeout",
                     fmt::format("does not return within {} s{}", timeout_.count(), child.last_words()));
}

LibraryWorker::LibraryWorker(Program program) : program_(std::move(program)), timer_(program_.timeout, 0.15) {
  start();
}

void LibraryWorker::start() {
  child_ = std::make_unique<ChildProcess>([&] { serve(program_); });
  Reply ready{};
  const Deadline deadline = after(Seconds(std::max(program_.timeout, kLeastLoadSeconds)));
  if (child_->exchange({}, false, std::as_writable_bytes(std::span(&ready, 1)), deadline) == sizeof ready)
    return;
  const std::optional<ChildProcess::Ending> ending = child_->wait(deadline);
  throw InputError("cannot load {} from {}: the loader {}{}", program_.symbol, program_.library,
                   ending ? ending->in_words() : "hangs", child_->last_words());
}

int LibraryWorker::perform(const Request& request, std::span<const NamedBuffer> buffers) {
  if (!child_) start();
  Reply reply{};
  const Deadline deadline = timer_.start();
  const std::optional<std::size_t> received = child_->exchange(
      std::as_bytes(std::span(&request, 1)), false, std::as_writable_bytes(std::span(&reply, 1)), deadline);
  if (received == sizeof reply && reply.bad_address == nullptr) {
    timer_.stop();
    return static_cast<int>(reply.result);
  }
  const std::unique_ptr<ChildProcess> failed = std::move(child_);
  if (const auto stray =
          reply.bad_address != nullptr ? stray_access(reply.bad_address, buffers) : std::nullopt)
    throw SubjectFault("out-of-bounds", *stray);
  const std::optional<ChildProcess::Ending> ending = failed->wait(deadline);
  if (!ending) timer_.hung(*failed);
  throw SubjectFault("crash", ending->in_words() + failed->last_words());
}

void LibraryWorker::convert(const Elements& elements, std::span<const NamedBuffer> buffers) {
  perform({elements, nullptr}, buffers);
}

int LibraryWorker::call(const void* argument, std::span<const NamedBuffer> buffers) {
  return perform({{}, argument}, buffers);
}

Command::Command(Program program) : program_(std::move(program)), timer_(program_.timeout, 0.3) {}

std::optional<Bytes> Command::run(std::span<const std::byte> input, std::size_t most) {
  constexpr int kNotExecutable = 126;
  constexpr int kNotFound = 127;
  ChildProcess child([&] {
    execl("/bin/sh", "sh", "-c", program_.command.c_str(), nullptr);
    _exit(kNotFound);
  });
  Bytes output(most + 1);
  const Deadline deadline = timer_.start();
  const std::optional<std::size_t> received = child.exchange(input, true, output, deadline);
  if (received > most)
    throw SubjectFault("out-of-bounds", fmt::format("writes more than the {} bytes that are due", most));
  const std::optional<ChildProcess::Ending> ending = child.wait(deadline);
  if (!ending || !received) timer_.hung(child);
  timer_.stop();
  if (ending->status == kNotExecutable || ending->status == kNotFound)
    throw InputError("cannot run '{}': the shell {}{}", program_.command, ending->in_words(),
                     child.last_words());
  if (ending->status == kDeclines) return std::nullopt;
  if (ending->signal != 0 || ending->status != 0)
    throw SubjectFault("crash", ending->in_words() + child.last_words());
  output.resize(*received);
  return output;
}

std::optional<Bytes> Command::run_exactly(std::span<const std::byte> input, std::size_t size) {
  std::optional<Bytes> output = run(input, size);
  if (output && output->size() < size)
    throw SubjectFault("unwritten",
                       fmt::format("writes only {} of the {} bytes that are due", output->size(), size));
  return output;
}

}  // namespace exactile
