#include "optimized/converter.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/error.hpp"

namespace exactile {
namespace {

// A result of this many bytes would not stay in a cache anyway.
constexpr std::size_t kPastTheCaches = 32 << 20;

bool is_general(const CastLoop& loop) { return loop.path == "general"; }

/// The way to `middle`, if going on from there gives the same results: an exact one, or for an integer a
/// rounding to odd with two bits to spare.
std::optional<Cast> first_step(const Cast& cast, const Format& middle) {
  const auto& [from, to, policy] = cast;
  // Flushing, hybrid rounding and raw payloads read the source's own bits.
  if (from == middle || to == middle || policy.flushes_inputs() || policy.rounding == Rounding::hybrid ||
      policy.nan_bits == NanBits::raw_payload) {
    return std::nullopt;
  }
  Cast first = default_cast(from, middle);
  if (holds_exactly(from, middle)) return first;
  first.policy.rounding = Rounding::odd;
  const bool has_room = to.family == Family::floating && to.mantissa_bits + 2 <= middle.mantissa_bits;
  if (from.is_integer() && has_room && policy.rounding != Rounding::stochastic) return first;
  return std::nullopt;
}

/// Two fast loops beat the general one, and most casts have them by way of float32 or float64.
std::vector<CastLoop> loops_for(const Cast& cast, const SimdTarget& target) {
  static const std::array middles = {find_format("float32"), find_format("float64")};
  std::vector<CastLoop> direct = {make_cast_loop(cast, target)};
  for (const Format& middle : middles) {
    const std::optional<Cast> first = is_general(direct[0]) ? first_step(cast, middle) : std::nullopt;
    if (!first) continue;
    std::vector<CastLoop> loops =
        middle.bits == 64 ? loops_for(*first, target) : std::vector{make_cast_loop(*first, target)};
    loops.push_back(make_cast_loop({middle, cast.to, cast.policy}, target));
    if (std::ranges::none_of(loops, is_general)) return loops;
  }
  return direct;
}

}  // namespace

Converter::Converter(const Conversion& conversion, const SimdTarget& target)
    : stream_(stream_lines(target)),
      in_bytes_(conversion.from().bytes()),
      out_bytes_(conversion.to().bytes()),
      needs_random_bits_(conversion.needs_random_bits()) {
  for (const Cast& step : conversion.steps())
    std::ranges::copy(loops_for(step, target), std::back_inserter(loops_));
  if (conversion.steps().size() == 1) shortcut_ = make_shortcut(conversion.steps().front(), target);
}

Converter::Converter(const Cast& cast, const SimdTarget& target)
    : shortcut_(make_shortcut(cast, target)),
      loops_(loops_for(cast, target)),
      stream_(stream_lines(target)),
      in_bytes_(cast.from.bytes()),
      out_bytes_(cast.to.bytes()),
      needs_random_bits_(cast.policy.rounding == Rounding::stochastic) {}

void Converter::operator()(const Elements& elements) const {
  const auto [in, out, count, random] = elements;
  require(count == 0 || random != nullptr || !needs_random_bits_, "stochastic rounding needs random bits");
  // Streaming pays where most of the traffic is output.
  if (count * out_bytes_ >= kPastTheCaches && out_bytes_ > in_bytes_ && stream_ != nullptr &&
      reinterpret_cast<std::uintptr_t>(out) % out_bytes_ == 0)
    return run_streaming(elements);
  if (count >= kCastBlock) {
    // The last block overlaps the one before it.
    run_blocks(part(elements, 0, count - count % kCastBlock));
    if (count % kCastBlock != 0) run_blocks(part(elements, count - kCastBlock, kCastBlock));
    return;
  }
  if (count == 0) return;

  std::array<std::byte, kCastBlock * sizeof(Code)> block_in;
  std::array<std::byte, kCastBlock * sizeof(Code)> block_out;
  std::array<std::uint32_t, kCastBlock> block_random{};
  std::fill(std::copy_n(in, count * in_bytes_, block_in.data()), block_in.data() + kCastBlock * in_bytes_,
            std::byte{});
  if (random != nullptr) std::copy_n(random, count, block_random.begin());
  run_blocks({block_in.data(), block_out.data(), kCastBlock, block_random.data()});
  std::copy_n(block_out.begin(), count * out_bytes_, out);
}

Elements Converter::part(const Elements& all, std::size_t first, std::size_t count) const {
  return {all.in + first * in_bytes_, all.out + first * out_bytes_, std::min(count, all.count - first),
          all.random != nullptr ? all.random + first : nullptr};
}

void Converter::run_streaming(const Elements& elements) const {
  // Longer chunks would keep the reads and the writes from overlapping.
  constexpr std::size_t kChunk = 4 * kCastBlock;
  alignas(kCacheLine) std::array<std::byte, kChunk * sizeof(Code)> results;
  std::size_t done = -reinterpret_cast<std::uintptr_t>(elements.out) % kCacheLine / out_bytes_;
  (*this)(part(elements, 0, done));
  for (; done + kChunk <= elements.count; done += kChunk) {
    Elements chunk = part(elements, done, kChunk);
    std::byte* out = std::exchange(chunk.out, results.data());
    run_blocks(chunk);
    stream_(results.data(), out, kChunk * out_bytes_);
  }
  finish_streaming();
  (*this)(part(elements, done, kChunk));
}

void Converter::run_blocks(const Elements& elements) const {
  if (!has_shortcut()) return run_loops(elements);
  // Doubtful values seldom come alone, and each wastes what the shortcut last did.
  constexpr std::size_t kAfterDoubt = 128 * kCastBlock;
  for (std::size_t done = 0; done < elements.count; done += kAfterDoubt) {
    done += shortcut_.run(shortcut_.recipe, part(elements, done, elements.count));
    if (done < elements.count) run_loops(part(elements, done, kAfterDoubt));
  }
}

void Converter::run_loops(const Elements& elements) const {
  if (loops_.size() == 1) return loops_.front().run(loops_.front(), elements);

  constexpr std::size_t kChunk = 16 * kCastBlock;
  alignas(64) std::array<std::array<std::byte, kChunk * sizeof(Code)>, 2> between;
  for (std::size_t done = 0; done < elements.count; done += kChunk) {
    Elements step = part(elements, done, kChunk);
    for (std::size_t i = 0; i < loops_.size(); ++i) {
      step.out = i + 1 == loops_.size() ? elements.out + done * out_bytes_ : between[i % 2].data();
      loops_[i].run(loops_[i], step);
      step.in = step.out;
    }
  }
}

}  // namespace exactile
