#include "optimized/simd/cast_loop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/general_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

template <class In, class Out>
EXACTILE_LOOP void convert_all(const CastLoop& loop, const Elements& elements) {
  using Lane = std::conditional_t<sizeof(In) == 8 || sizeof(Out) == 8, std::uint64_t, std::uint32_t>;
  // Copies, so that the compiler knows that the stores leave them alone.
  const Recipe recipe = loop.recipe;
  const auto [in, out, count, random] = elements;
  for (std::size_t i = 0; i < count; i += Lanes<Lane>::kCount) {
    const Lanes<Lane> bits = random != nullptr ? load<Lane, std::uint32_t>(random + i) : 0;
    store<Out>(convert(recipe, load<Lane, In>(in + i * sizeof(In)), bits), out + i * sizeof(Out));
  }
}

CastLoop choose_general_loop(const Cast& cast) {
  const CastLoop::Function run = with_storage_type(cast.from.bytes(), [&]<class In>(In) {
    return with_storage_type(cast.to.bytes(), []<class Out>(Out) { return &convert_all<In, Out>; });
  });
  return {run, "general", core_program(cast).recipe};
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
