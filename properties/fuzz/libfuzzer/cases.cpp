// libFuzzer's entry for the campaigns' own targets. The input's bytes are the generator's choices, and the
// first picks the target. EXACTILE_TARGETS may hold a pattern such as `fuzz/op/broadcast_inner`.

#include "core/error.hpp"
#include "core/patterns.hpp"
#include "properties/fuzz/targets.hpp"

namespace exactile {
namespace {

/// Takes as many bytes as the range needs, and zeros past the end.
class ByteDraw : public Draw {
 public:
  explicit ByteDraw(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  std::int64_t between(std::int64_t low, std::int64_t high) override {
    const auto limit = static_cast<std::uint64_t>(high - low);
    std::uint64_t choice = 0;
    for (std::uint64_t rest = limit; rest > 0 && !bytes_.empty(); rest >>= 8, bytes_ = bytes_.subspan(1))
      choice = choice << 8 | bytes_.front();
    return low + static_cast<std::int64_t>(choice % (limit + 1));
  }

 private:
  std::span<const std::uint8_t> bytes_;
};

std::vector<FuzzTarget> chosen_targets() {
  const char* pattern = std::getenv("EXACTILE_TARGETS");
  std::vector<FuzzTarget> targets = built_in_targets();
  std::erase_if(targets, [&](const FuzzTarget& target) {
    return pattern != nullptr && !selects(pattern, target.result.id);
  });
  require(!targets.empty(), "EXACTILE_TARGETS selects nothing");
  return targets;
}

}  // namespace
}  // namespace exactile

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace exactile;
  static const std::vector<FuzzTarget> targets = chosen_targets();
  ByteDraw draw({data, size});
  const FuzzTarget& target = targets[draw.between(0, std::ssize(targets) - 1)];
  const FuzzCase c = target.draw(draw);
  Features features;
  const std::optional<Finding> finding = c.run(features, true).finding;
  if (!finding) return 0;
  const std::string replay = finding->replay.empty() ? c.replay() : finding->replay;
  const std::string file = fmt::format("replay-{:016x}.json", hash_text(replay));
  write_text(file, replay);
  fmt::print(stderr, "{}: {}: {}\nexactile replay {}\n", target.result.id, finding->cause, finding->message,
             file);
  std::abort();
}
