#include <algorithm>

#include "optimized/simd/cast_loop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/general_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

constexpr std::size_t kChunk = 8 * kCastBlock;

/// Converts whole lanes. If `kTo` is given, the source is floating and the policy a usual one, and the
/// compiler can drop the core's other branches.
template <class Lane, Family... kTo>
EXACTILE_LOOP void convert_lanes(const Recipe& given, const Elements& elements) {
  // Copies, so that the compiler knows that the stores leave them alone.
  Recipe recipe = given;
  const auto [in, out, count, random] = elements;
  if constexpr (sizeof...(kTo) == 1) {
    recipe.from.family = Family::floating;
    recipe.to.family = (kTo, ...);
    recipe.from.flush_below = recipe.to.flush_below = recipe.from.lone_nan = 0;
    recipe.to.has_zero = true;
    recipe.to.wraps = recipe.overflows_unrounded = false;
  }
  for (std::size_t i = 0; i < count; i += Lanes<Lane>::kCount) {
    const Lanes<Lane> bits = random != nullptr ? load<Lane, std::uint32_t>(random + i) : 0;
    store<Lane>(convert(recipe, load<Lane, Lane>(in + i * sizeof(Lane)), bits), out + i * sizeof(Lane));
  }
}

/// Zero-extends or truncates each code.
template <class Lane>
void resize(const std::byte* in, int in_bytes, std::byte* out, int out_bytes, std::size_t count) {
  with_storage_type(std::min(in_bytes, out_bytes), [=]<class Stored>(Stored) {
    if constexpr (sizeof(Stored) < sizeof(Lane)) {
      for (std::size_t i = 0; i < count; i += Lanes<Lane>::kCount) {
        in_bytes < out_bytes
            ? store<Lane>(load<Lane, Stored>(in + i * sizeof(Stored)), out + i * sizeof(Lane))
            : store<Stored>(load<Lane, Lane>(in + i * sizeof(Lane)), out + i * sizeof(Stored));
      }
    }
  });
}

/// Narrower codes pass through a buffer of lanes, so that the core is not compiled for each pair of widths.
template <class Lane, Family... kTo>
HWY_NOINLINE void convert_all(const CastLoop& loop, const Elements& elements) {
  constexpr int kBytes = sizeof(Lane);
  const auto bytes_for = [](std::uint64_t mask) {
    return static_cast<int>(std::bit_ceil((std::bit_width(mask) + 7U) / 8));
  };
  const int in_bytes = bytes_for(loop.recipe.from.mask);
  const int out_bytes = bytes_for(loop.recipe.to.mask);
  HWY_ALIGN std::array<std::byte, kChunk * kBytes> lanes;
  for (std::size_t done = 0; done < elements.count; done += kChunk) {
    const std::size_t count = std::min(kChunk, elements.count - done);
    const std::byte* in = elements.in + done * in_bytes;
    std::byte* out = elements.out + done * out_bytes;
    if (in_bytes < kBytes) resize<Lane>(in, in_bytes, lanes.data(), kBytes, count);
    convert_lanes<Lane, kTo...>(
        loop.recipe, {in_bytes < kBytes ? lanes.data() : in, out_bytes < kBytes ? lanes.data() : out, count,
                      elements.random != nullptr ? elements.random + done : nullptr});
    if (out_bytes < kBytes) resize<Lane>(lanes.data(), kBytes, out, out_bytes, count);
  }
}

/// Where the target has no mantissa, the source's exponent field is the rank. A chunk with an input at either
/// end of the range is done again in full.
template <class Lane>
EXACTILE_LOOP void round_to_powers(const CastLoop& loop, const Elements& elements) {
  using V = Lanes<Lane>;
  Recipe r = loop.recipe;
  r.threshold[1] = r.threshold[0];
  const int mantissa_bits = r.from.mantissa_bits;
  const std::int64_t offset = r.to.min_exponent - r.from.exponent_offset - mantissa_bits;
  const std::int64_t lowest = std::max<std::int64_t>(offset, 1);
  const std::int64_t highest =
      std::min<std::int64_t>(offset + r.to.largest_rank[0], r.from.infinite_magnitude >> mantissa_bits) - 1;
  for (std::size_t done = 0; done < elements.count; done += kChunk) {
    const Elements chunk{elements.in + done * sizeof(Lane), elements.out + done,
                         std::min(kChunk, elements.count - done)};
    V outside = 0;
    store_each<Lane, std::uint8_t>(chunk, [&, in = chunk.in](std::size_t i) {
      const V input = load<Lane, Lane>(in + i * sizeof(Lane));
      const V field = input >> mantissa_bits;
      outside = outside | (field - lowest) | (V(highest) - field);
      return chosen_rank<V>(r, {field - offset, input << (V::kBits - mantissa_bits)}, less(input, V(0)));
    });
    if (any(less(outside, V(0)))) convert_all<Lane>(loop, chunk);
  }
}

CastLoop choose_general_loop(const Cast& cast) {
  using enum Family;
  using std::uint32_t;
  const auto [path, lane_bits, r] = core_program(cast);
  if (!r.to.has_zero && cast.to.bytes() == 1 && r.to.mantissa_bits == 0 &&
      cast.from.specials == Specials::ieee && cast.from.bits == lane_bits && r.rounding < Rounding::hybrid)
    return {lane_bits == 64 ? round_to_powers<std::uint64_t> : round_to_powers<uint32_t>, "powers", r};
  const bool is_usual = r.from.family == floating && r.from.flush_below == 0 && r.to.flush_below == 0 &&
                        r.from.lone_nan == 0 && r.to.has_zero && !r.to.wraps;
  CastLoop::Function run = lane_bits == 64 ? convert_all<std::uint64_t> : convert_all<uint32_t>;
  if (lane_bits == 32 && is_usual) {
    run = r.to.family == floating ? convert_all<uint32_t, floating> : convert_all<uint32_t, integer>;
    if (r.to.family == hifloat8) run = convert_all<uint32_t, hifloat8>;
  }
  return {run, "general", r};
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(choose_general_loop);

CastLoop general_loop(const Cast& cast, const SimdTarget& target) {
  return EXACTILE_DISPATCH(choose_general_loop, target)(cast);
}

}  // namespace exactile
#endif
