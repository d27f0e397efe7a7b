#include "properties/judge/capture.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/tensor_files/streams.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/judge/tolerance.hpp"

namespace exactile {
namespace {

constexpr std::int64_t kLongestShiftBytes = 4096;

Finding capture_finding(const char* cause, const std::string& what) {
  return {cause, "looks like a capture error, not an arithmetic one: " + what};
}

class Window {
 public:
  Window(int bytes, std::int64_t count, const Accepts& accepts)
      : bytes_(bytes), count_(count), accepts_(accepts) {}

  /// Whether taking each output from `shift` bytes further on leaves under a tenth of the mismatches.
  bool is_mended(const Bytes& original, const Bytes& changed, std::int64_t shift = 0) const {
    constexpr std::int64_t kLeastEvidence = 6;
    std::int64_t before = 0;
    std::int64_t after = 0;
    for (std::int64_t i = 0; i < count_; ++i) {
      const std::int64_t at = i * bytes_ + shift;
      if (at < 0 || at + bytes_ > std::ssize(changed)) continue;
      before += accepts_(i, load_code(original.data(), i, bytes_)) ? 0 : 1;
      after += accepts_(i, load_code(&changed[at], 0, bytes_)) ? 0 : 1;
      if (after > 64 && after > before / 2) return false;
    }
    return before >= kLeastEvidence && 10 * after <= before;
  }

 private:
  int bytes_;
  std::int64_t count_;
  const Accepts& accepts_;
};

bool is_usual_fill(const Format& format, const std::vector<Code>& pattern) {
  const Bytes bytes = pack_codes(pattern, format.bytes());
  const auto word = static_cast<std::uint32_t>(load_code(bytes.data(), 0, 4));
  constexpr auto kUsual = std::to_array<std::uint32_t>(
      {0, 0xFFFFFFFF, 0xAAAAAAAA, 0x55555555, 0xA5A5A5A5, 0x5A5A5A5A, 0xCCCCCCCC, 0xCDCDCDCD, 0xDEADBEEF});
  return std::ranges::count(kUsual, word) != 0;
}

}  // namespace

std::optional<Finding> find_misplaced_bytes(const Format& format, const Bytes& window, std::int64_t start,
                                            const Accepts& accepts) {
  const int bytes = format.bytes();
  const Window test(bytes, std::ssize(window) / bytes, accepts);
  for (int word = std::max(bytes, 2); word <= 8; word *= 2) {
    Bytes swapped = window;
    swap_bytes(swapped, word);
    if (!test.is_mended(window, swapped)) continue;
    if (word == bytes)
      return capture_finding("byte-order",
                             "each output is right with its bytes swapped; try the other --byte-order");
    if (format.bits < 8 && word == 2)
      return capture_finding("byte-order", "each pair of codes is swapped; try the other --packing");
    return capture_finding("byte-order", fmt::format("the bytes of each {}-byte word are swapped", word));
  }
  for (int word = 2 * bytes; bytes > 1 && word <= 8; word *= 2) {
    Bytes swapped = window;
    swap_bytes(swapped, word);
    swap_bytes(swapped, bytes);
    if (test.is_mended(window, swapped))
      return capture_finding("byte-order",
                             fmt::format("the elements of each {}-byte word are swapped", word));
  }
  for (std::int64_t distance = 1; distance <= kLongestShiftBytes; ++distance) {
    for (const std::int64_t shift : {distance, -distance}) {
      if (!test.is_mended(window, window, shift)) continue;
      const bool is_whole = distance % bytes == 0;
      const std::int64_t units = is_whole ? distance / bytes : distance;
      return capture_finding(
          "shifted", fmt::format("{}the outputs are shifted {} {}{} {}",
                                 start > 0 ? fmt::format("from about element {}, ", start) : "", units,
                                 is_whole ? "element" : "byte", units == 1 ? "" : "s",
                                 shift > 0 ? "late, as by a header that --offset would skip"
                                           : "early, as if some were lost"));
    }
  }
  return std::nullopt;
}

std::optional<Finding> find_misplaced_bytes(const Conversion& conversion, const Observations& window,
                                            std::int64_t start) {
  // A neighbour will do, since a fault of rounding may lie under the capture's.
  const auto is_near = [&](const Observation& o, Code code) {
    return is_acceptable(conversion, o.expected, code) ||
           steps_between(conversion.to(), o.expected.code, code) == 1U;
  };
  const Format& to = conversion.to();
  std::vector<Code> outputs;
  for (const Observation& o : window) outputs.push_back(o.actual);
  const Bytes bytes = pack_codes(outputs, to.bytes());
  for (const Accepts& accepts :
       {Accepts(
            [&](std::size_t i, Code code) { return is_acceptable(conversion, window[i].expected, code); }),
        Accepts([&](std::size_t i, Code code) { return is_near(window[i], code); })}) {
    if (std::optional<Finding> finding = find_misplaced_bytes(to, bytes, start, accepts)) return finding;
  }
  const auto mends = [&](Observation o) {
    swap_bytes(std::as_writable_bytes(std::span(&o.input, 1)).first(conversion.from().bytes()),
               conversion.from().bytes());
    return is_near(expect(conversion, o.input, o.random), o.actual);
  };
  const auto is_far = [&](const Observation& o) { return !is_near(o, o.actual); };
  if (std::ranges::count_if(window, is_far) < 6 || !std::ranges::all_of(window, mends)) return std::nullopt;
  return capture_finding(
      "byte-order", "the outputs are those of inputs with swapped bytes; try the other --input-byte-order");
}

Finding Fill::finding(const Format& format, std::uint64_t count) const {
  std::vector<std::string> codes;
  for (const Code code : pattern) codes.push_back(format.hex(code));
  if (std::ranges::count(pattern, pattern.front()) == std::ssize(pattern)) codes.resize(1);
  return {"unwritten",
          fmt::format("leaves an untouched fill: {} outputs from element {} to {} hold {} whatever the "
                      "input, so they were never written or never captured",
                      count, first, last, fmt::join(codes, " ")),
          count};
}

std::optional<Fill> find_fill(const Format& format, std::span<const WildOutput> outputs) {
  std::vector<std::map<Code, std::size_t>> counts(std::max(4 / format.bytes(), 1));
  std::map<Code, std::size_t> overall;
  for (const WildOutput& output : outputs) {
    ++counts[output.position % counts.size()][output.actual];
    ++overall[output.actual];
  }
  if (outputs.empty()) return std::nullopt;
  Fill fill{{}, -1, -1};
  for (const auto& slot : counts)
    fill.pattern.push_back(std::ranges::max_element(slot.empty() ? overall : slot, {}, [](const auto& entry) {
                             return entry.second;
                           })->first);
  std::size_t held = 0;
  std::set<Code> expected;
  for (const WildOutput& output : outputs) {
    if (!fill.holds(output.position, output.actual)) continue;
    if (held++ == 0) fill.first = output.position;
    fill.last = output.position;
    expected.insert(output.expected);
  }
  const std::size_t least_variety = is_usual_fill(format, fill.pattern) ? 2 : 8;
  return 3 * held >= 2 * outputs.size() && expected.size() >= least_variety ? std::optional(fill)
                                                                            : std::nullopt;
}

std::optional<std::string> confined_lanes(std::span<const std::uint64_t> lanes) {
  const auto total = static_cast<double>(std::accumulate(lanes.begin(), lanes.end(), std::uint64_t{0}));
  std::optional<std::string> words;
  double least_chance = 1e-6;
  for (std::size_t period = 2; period <= lanes.size(); period *= 2) {
    std::set<std::size_t> used;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      if (lanes[lane] > 0) used.insert(lane % period);
    }
    if (used.empty() || 2 * used.size() > period) continue;
    // The chance that scattered mismatches fall in some set of this many lanes; the shortest period wins a
    // tie.
    const double share = static_cast<double>(used.size()) / static_cast<double>(period);
    const double chance = std::pow(share, std::min(total, 100.0)) *
                          std::pow(static_cast<double>(period), static_cast<double>(used.size()));
    if (chance >= least_chance) continue;
    least_chance = chance;
    words = fmt::format("lane{} {} of {}", used.size() == 1 ? "" : "s", fmt::join(used, ", "), period);
  }
  return words;
}

}  // namespace exactile
