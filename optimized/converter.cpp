#include "optimized/converter.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace exactile {
namespace {

bool is_general(const CastLoop& loop) { return std::string_view(loop.path) == "general"; }

/// Two fast loops beat the general one, and a 16-bit source often has them: exactly to float32, and on from
/// there.
void add_loops(const Cast& cast, const SimdTarget& target, std::vector<CastLoop>& loops) {
  static const Format float32 = find_format("float32");
  loops.push_back(make_cast_loop(cast, target));
  // Flushing, hybrid rounding and NaN payloads read the source's own bits.
  if (!is_general(loops.back()) || cast.from.bits != 16 || !holds_exactly(cast.from, float32) ||
      cast.policy.flushes_inputs() || cast.policy.rounding == Rounding::hybrid ||
      cast.policy.nan_bits != NanBits::quiet) {
    return;
  }
  const CastLoop first = make_cast_loop(default_cast(cast.from, float32), target);
  const CastLoop second = make_cast_loop({float32, cast.to, cast.policy}, target);
  if (is_general(first) || is_general(second)) return;
  loops.back() = first;
  loops.push_back(second);
}

}  // namespace

Converter::Converter(const Conversion& conversion, const SimdTarget& target)
    : in_bytes_(conversion.from().bytes()),
      out_bytes_(conversion.to().bytes()),
      needs_random_bits_(conversion.needs_random_bits()) {
  for (const Cast& step : conversion.steps()) add_loops(step, target, loops_);
}

Converter::Converter(const Cast& cast, const SimdTarget& target)
    : in_bytes_(cast.from.bytes()),
      out_bytes_(cast.to.bytes()),
      needs_random_bits_(cast.policy.rounding == Rounding::stochastic) {
  add_loops(cast, target, loops_);
}

void Converter::operator()(const Elements& elements) const {
  const auto [in, out, count, random] = elements;
  require(count == 0 || random != nullptr || !needs_random_bits_, "stochastic rounding needs random bits");
  const std::size_t tail = count % kCastBlock;
  const std::size_t whole = count - tail;
  if (whole > 0) run_blocks({in, out, whole, random});
  if (tail == 0) return;

  std::array<std::byte, kCastBlock * sizeof(Code)> tail_in;
  std::array<std::byte, kCastBlock * sizeof(Code)> tail_out;
  std::array<std::uint32_t, kCastBlock> tail_random{};
  std::fill(std::copy_n(in + whole * in_bytes_, tail * in_bytes_, tail_in.data()),
            tail_in.data() + kCastBlock * in_bytes_, std::byte{});
  if (random != nullptr) std::copy_n(random + whole, tail, tail_random.begin());
  run_blocks({tail_in.data(), tail_out.data(), kCastBlock, tail_random.data()});
  std::copy_n(tail_out.begin(), tail * out_bytes_, out + whole * out_bytes_);
}

void Converter::run_blocks(const Elements& elements) const {
  if (loops_.size() == 1) return loops_.front().run(loops_.front(), elements);

  constexpr std::size_t kChunk = 16 * kCastBlock;
  std::array<std::array<std::byte, kChunk * sizeof(Code)>, 2> between;
  for (std::size_t done = 0; done < elements.count; done += kChunk) {
    Elements step{elements.in + done * in_bytes_, nullptr, std::min(kChunk, elements.count - done),
                  elements.random != nullptr ? elements.random + done : nullptr};
    for (std::size_t i = 0; i < loops_.size(); ++i) {
      step.out = i + 1 == loops_.size() ? elements.out + done * out_bytes_ : between[i % 2].data();
      loops_[i].run(loops_[i], step);
      step.in = step.out;
    }
  }
}

}  // namespace exactile
