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
using Words = Lanes<uint16_t>;

/// With these as constants, the compiler drops the core's other branches.
template <bool kUsual>
Recipe recipe_of(const CastLoop& loop) {
  Recipe recipe = loop.recipe;
  recipe.narrows_to_even = kUsual;
  if (kUsual) recipe.to.flush_below = 0;
  return recipe;
}

template <class T>
struct Halves {
  Lanes<T> high;
  Lanes<T> low;
};

/// The halves of two vectors of elements twice as wide as T.
template <class T>
Halves<T> halves_of(Lanes<T> first, Lanes<T> second) {
  if constexpr (kAvx2 && sizeof(T) == 2) {
    // No shuffle leaves its block, so each holds four elements of one vector and then four of the other.
    static constexpr std::array<uint8_t, 16> kLowsThenHighs = {0, 1, 4, 5, 8,  9,  12, 13,
                                                               2, 3, 6, 7, 10, 11, 14, 15};
    const auto a = shuffled(first, kLowsThenHighs).template as<uint64_t>();
    const auto b = shuffled(second, kLowsThenHighs).template as<uint64_t>();
    const hn::ScalableTag<uint64_t> quads;
    return {Words::from_bits(hn::InterleaveUpper(quads, a, b)),
            Words::from_bits(hn::InterleaveLower(quads, a, b))};
  } else {
    const hn::ScalableTag<T> tag;
    return {hn::ConcatOdd(tag, second.raw, first.raw), hn::ConcatEven(tag, second.raw, first.raw)};
  }
}

template <class T>
Halves<T> load_halves(const std::byte* in) {
  return halves_of(load<T, T>(in), load<T, T>(in + Lanes<uint8_t>::kCount));
}

/// Undoes the order that `halves_of` leaves on AVX2.
template <class T>
Lanes<T> straightened(Lanes<T> codes) {
  if constexpr (!kAvx2 || sizeof(T) != 2) return codes;
  return Lanes<T>::from_bits(hn::TableLookupLanes(codes.template as<uint32_t>(), in_order<2>()));
}

template <class In, class Lane, class Out, bool kUsual>
EXACTILE_LOOP void narrow_all(const CastLoop& loop, const Elements& elements) {
  store_each<In, Out>(elements, [recipe = recipe_of<kUsual>(loop), in = elements.in](std::size_t i) {
    if constexpr (sizeof(In) == sizeof(Lane)) {
      return narrow(recipe, load<Lane, In>(in + i * sizeof(In)));
    } else {
      for (std::size_t line = 0; line < Lanes<Lane>::kCount * sizeof(In); line += 64)
        prefetch(in + i * sizeof(In) + line);
      const auto [high, low] = load_halves<Lane>(in + i * sizeof(In));
      return straightened(narrow(recipe, fold(high, low)));
    }
  });
}

/// `In` is float, or a float16 that the CPU widens on the way.
template <class In, bool kUsual>
EXACTILE_LOOP void halve_all(const CastLoop& loop, const Elements& elements) {
  Recipe recipe = loop.recipe;
  if (kUsual) {
    recipe.threshold = {0x8000, 0x8000};
    recipe.to.flush_below = recipe.to.drops_zero_sign = false;
    recipe.carries_to_infinity = true;
  }
  const auto widened = [in = reinterpret_cast<const In*>(elements.in)](std::size_t i) {
    const hn::ScalableTag<float> floats;
    const auto values = hn::LoadU(hn::Rebind<In, decltype(floats)>{}, in + i);
    if constexpr (sizeof(In) == 2)
      return Words::from_bits(hn::PromoteTo(floats, values));
    else
      return Words::from_bits(values);
  };
  store_each<float, uint16_t>(elements, [=](std::size_t i) {
    const auto [high, low] = halves_of(widened(i), widened(i + Words::kCount / 2));
    return straightened(halve(recipe, high, low));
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
  return recipe.narrows_to_even ? narrow_all<In, Lane, Out, true> : narrow_all<In, Lane, Out, false>;
}

CastLoop::Function choose_function(const CoreProgram& program, bool to_bytes) {
  const auto& [path, lane_bits, r] = program;
  if (path == CorePath::halve) {
    const bool is_usual = r.rounding == Rounding::nearest_even && r.carries_to_infinity &&
                          r.to.flush_below == 0 && !r.to.drops_zero_sign;
    return is_usual ? halve_all<float, true> : halve_all<float, false>;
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
  // Below AVX2, Highway 1.0.3 emulates float16.
  if (kAvx2OrLater && cast.from.name == "float16" && cast.from.scale == 0 && cast.to.name == "bfloat16" &&
      cast.to.scale == 0 && cast.policy.gives_the_bits_of(default_cast(cast.from, cast.to).policy)) {
    return {halve_all<hwy::float16_t, true>, "halve",
            core_program(default_cast(find_format("float32"), cast.to)).recipe};
  }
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
