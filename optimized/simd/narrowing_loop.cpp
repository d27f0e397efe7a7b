#include "optimized/simd/cast_loop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/narrowing_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

/// With these as constants, the compiler drops the core's other branches.
template <bool kUsual>
Recipe recipe_of(const CastLoop& loop) {
  Recipe recipe = loop.recipe;
  recipe.narrows_to_even = kUsual;
  if (kUsual) recipe.to.flush_below = 0;
  return recipe;
}

/// A vector's worth of inputs, folded if they are wider than its lanes.
template <class In, class Lane>
Lanes<Lane> load_folded(const std::byte* in) {
  if constexpr (sizeof(In) == sizeof(Lane)) {
    return load<Lane, In>(in);
  } else {
    prefetch<2 * Bytes8::kCount>(in);
    const auto [high, low] = halves_of(load<Lane, Lane>(in), load<Lane, Lane>(in + Bytes8::kCount));
    return fold(high, low);
  }
}

template <class In, class Lane, class Out, bool kUsual>
EXACTILE_LOOP void narrow_all(const CastLoop& loop, const Elements& elements) {
  store_each<In, Out>(elements, [recipe = recipe_of<kUsual>(loop), in = elements.in](std::size_t i) {
    return narrow(recipe, load_folded<In, Lane>(in + i * sizeof(In)));
  });
}

/// Packs the ranks before it encodes them, so that it encodes a vector of bytes at a time.
template <class In, class Lane, bool kUsual>
EXACTILE_LOOP void narrow_to_bytes(const CastLoop& loop, const Elements& elements) {
  using V = Lanes<Lane>;
  constexpr std::size_t kSources = sizeof(Lane) * (sizeof(In) == sizeof(Lane) ? 1 : kPieces<Lane>);
  store_each<In, uint8_t>(elements, [r = recipe_of<kUsual>(loop), in = elements.in](std::size_t i) {
    const auto inputs = array_of<sizeof(Lane)>(
        [&](std::size_t k) { return load_folded<In, Lane>(in + (i + k * V::kCount) * sizeof(In)); });
    const auto ranks = array_of<sizeof(Lane)>([&](std::size_t k) { return narrowed_rank(r, inputs[k]); });
    const Bytes8 rank = pack_bytes<uint8_t>(ranks);
    const Bytes8 signs = pack_bytes<std::int8_t>(inputs);
    const Bytes8 codes = plain_code(r, rank, r.to.bits == 8 ? signs : ones(less(signs, Bytes8(0))));
    return unpacked_order<kSources>(if_any(above(rank, Bytes8(r.largest_plain_rank)), codes, [&] {
      return pack_bytes<uint8_t>(
          array_of<sizeof(Lane)>([&](std::size_t k) { return finish_narrowing(r, ranks[k], inputs[k]); }));
    }));
  });
}

template <bool kUsual>
EXACTILE_LOOP void halve_all(const CastLoop& loop, const Elements& elements) {
  Recipe recipe = loop.recipe;
  if (kUsual) {
    recipe.threshold = {0x8000, 0x8000};
    recipe.to.flush_below = recipe.to.drops_zero_sign = false;
    recipe.carries_to_infinity = true;
  }
  store_each<float, uint16_t>(elements, [=, in = elements.in](std::size_t i) {
    const auto [high, low] = halves_of(load<uint16_t, uint16_t>(in + 4 * i),
                                       load<uint16_t, uint16_t>(in + 4 * i + Bytes8::kCount));
    return unpacked_order<kPieces<uint16_t>>(halve(recipe, high, low));
  });
}

template <class Out>
EXACTILE_LOOP void narrow_all_at_random(const CastLoop& loop, const Elements& elements) {
  store_each<uint32_t, Out>(
      elements, [recipe = loop.recipe, in = elements.in, random = elements.random](std::size_t i) {
        return narrow_at_random(recipe, load<uint32_t, uint32_t>(in + 4 * i),
                                load<uint32_t, uint32_t>(random + i));
      });
}

template <class In, class Lane, class Out>
CastLoop::Function narrow_all_for(const Recipe& recipe) {
  if constexpr (sizeof(Out) == 1)
    return recipe.narrows_to_even ? narrow_to_bytes<In, Lane, true> : narrow_to_bytes<In, Lane, false>;
  else
    return recipe.narrows_to_even ? narrow_all<In, Lane, Out, true> : narrow_all<In, Lane, Out, false>;
}

CastLoop::Function choose_function(const CoreProgram& program, bool to_bytes) {
  const auto& [path, lane_bits, r] = program;
  if (path == CorePath::halve) {
    const bool is_usual = r.rounding == Rounding::nearest_even && r.carries_to_infinity &&
                          r.to.flush_below == 0 && !r.to.drops_zero_sign;
    return is_usual ? halve_all<true> : halve_all<false>;
  }
  if (path == CorePath::fold && lane_bits == 16) return narrow_all_for<uint32_t, uint16_t, uint8_t>(r);
  if (path == CorePath::fold)
    return to_bytes ? narrow_all_for<uint64_t, uint32_t, uint8_t>(r)
                    : narrow_all_for<uint64_t, uint32_t, uint16_t>(r);
  if (r.rounding == Rounding::stochastic)
    return to_bytes ? narrow_all_at_random<uint8_t> : narrow_all_at_random<uint16_t>;
  if (lane_bits == 16) return narrow_all_for<uint16_t, uint16_t, uint8_t>(r);
  return lane_bits == 32 ? narrow_all_for<uint32_t, uint32_t, uint16_t>(r)
                         : narrow_all_for<uint64_t, uint64_t, uint32_t>(r);
}

CastLoop choose_narrowing_loop(const Cast& cast) {
  const CoreProgram program = core_program(cast);
  if (program.path == CorePath::general) return {};
  const std::string_view path = names_of(program.path)[static_cast<std::size_t>(program.path)];
  return {choose_function(program, cast.to.bytes() == 1), path, program.recipe};
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(choose_narrowing_loop);

CastLoop narrowing_loop(const Cast& cast, const SimdTarget& target) {
  return EXACTILE_DISPATCH(choose_narrowing_loop, target)(cast);
}

}  // namespace exactile
#endif
