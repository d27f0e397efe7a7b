#include "properties/ops/op_subject.hpp"

#include <deque>
#include <memory_resource>

#include "core/json.hpp"
#include "properties/judge/exactile_op.h"
#include "properties/judge/guarded_memory.hpp"

namespace exactile {
namespace {

constexpr std::size_t kMaxTensors = 16;
constexpr std::size_t kMaxTensorBytes = std::size_t{256} << 20;  // address space; only what is used is memory

class LibraryCaller {
 public:
  explicit LibraryCaller(const Program& program) {
    while (slots_.size() < kMaxTensors) slots_.emplace_back(kMaxTensorBytes);
    worker_ = std::make_unique<LibraryWorker>(program);
  }

  bool call(const OpCase& c, Outputs& outputs) {
    std::pmr::monotonic_buffer_resource arena(
        descriptions_.begin(), descriptions_.end() - descriptions_.begin(), std::pmr::null_memory_resource());
    const auto shared = [&]<class T>(std::span<const T> items) {
      return std::copy(items.begin(), items.end(),
                       std::pmr::polymorphic_allocator<T>(&arena).allocate(items.size() + 1)) -
             items.size();
    };
    const auto shared_text = [&](const std::string& text) {
      return shared(std::span(text.c_str(), text.size() + 1));
    };

    std::vector<NamedBuffer> buffers;
    std::vector<RedZones> zones;
    const auto place = [&](const std::map<std::string, Tensor>& tensors) {
      std::vector<exactile_tensor> placed;
      for (const auto& [name, tensor] : tensors) {
        require(buffers.size() < kMaxTensors && tensor.bytes.size() <= kMaxTensorBytes,
                "{} is too large to pass to a library", name);
        const GuardedMemory& slot = slots_[buffers.size()];
        const std::span<std::byte> bytes(slot.end() - tensor.bytes.size(), slot.end());
        std::ranges::copy(tensor.bytes, bytes.begin());
        buffers.push_back({name, bytes});
        zones.emplace_back(slot, bytes);
        placed.push_back({shared_text(name), shared_text(tensor.format.label()),
                          shared(std::span(tensor.shape)), tensor.shape.size(),
                          static_cast<std::size_t>(tensor.size()), bytes.data()});
      }
      return shared(std::span(std::as_const(placed)));
    };
    std::vector<exactile_attribute> attributes;
    for (const auto& [name, value] : all_attributes(c))
      attributes.push_back({shared_text(name), shared_text(value)});
    const exactile_call description{EXACTILE_OP_VERSION,
                                    shared_text(c.op),
                                    place(c.tensors),
                                    c.tensors.size(),
                                    place(outputs),
                                    outputs.size(),
                                    shared(std::span(std::as_const(attributes))),
                                    attributes.size()};

    const int result = worker_->call(shared(std::span(&description, 1)), buffers);
    for (std::size_t i = 0; i < buffers.size(); ++i) zones[i].check(buffers[i].name);
    auto buffer = buffers.begin();
    for (const auto& [name, tensor] : c.tensors) {
      if (!std::ranges::equal(buffer++->bytes, tensor.bytes))
        throw SubjectFault("out-of-bounds", "writes to its input " + name);
    }
    for (auto& [name, tensor] : outputs) std::ranges::copy(buffer++->bytes, tensor.bytes.begin());
    if (result != EXACTILE_DONE && result != EXACTILE_DECLINED)
      throw SubjectFault("crash", fmt::format("returns error {}", result));
    return result == EXACTILE_DONE;
  }

 private:
  GuardedMemory descriptions_{1 << 20};
  std::deque<GuardedMemory> slots_;
  std::unique_ptr<LibraryWorker> worker_;
};

bool call_command(Command& command, const OpCase& c, Outputs& outputs) {
  nlohmann::json header = {{"version", EXACTILE_OP_VERSION}, {"op", c.op}, {"attributes", all_attributes(c)}};
  Bytes data;
  const auto add = [&](const char* key, const std::map<std::string, Tensor>& tensors) {
    for (const auto& [name, tensor] : tensors) {
      header[key].push_back({{"name", name},
                             {"format", tensor.format.label()},
                             {"shape", tensor.shape},
                             {"bytes", tensor.bytes.size()}});
      data.insert(data.end(), tensor.bytes.begin(), tensor.bytes.end());
    }
  };
  add("inputs", c.tensors);
  const std::size_t input_bytes = data.size();
  add("outputs", outputs);
  const std::size_t output_bytes = data.size() - input_bytes;
  const std::string line = header.dump() + "\n";
  const auto line_bytes = std::as_bytes(std::span(line));
  data.insert(data.begin(), line_bytes.begin(), line_bytes.end());

  const std::optional<Bytes> written = command.run_exactly(data, output_bytes);
  if (!written) return false;
  auto next = written->begin();
  for (auto& [name, tensor] : outputs)
    next = std::ranges::copy_n(next, std::ssize(tensor.bytes), tensor.bytes.begin()).in;
  return true;
}

}  // namespace

std::map<std::string, std::string> all_attributes(const OpCase& c) {
  std::map<std::string, std::string> attributes = c.attributes;
  for (const Parameter& parameter : find_op(c.op).parameters) {
    if (parameter.kind == Parameter::attribute && !parameter.fallback.empty())
      attributes.emplace(parameter.name, parameter.fallback);
  }
  return attributes;
}

OpSubject program_op_subject(const Program& program) {
  OpSubject subject{program.name(), {}, program.origin(), program.command.empty()};
  if (program.command.empty()) {
    subject.call = std::bind_front(&LibraryCaller::call, std::make_shared<LibraryCaller>(program));
  } else {
    subject.call = [command = std::make_shared<Command>(program)](const OpCase& c, Outputs& outputs) {
      return call_command(*command, c, outputs);
    };
  }
  return subject;
}

}  // namespace exactile
