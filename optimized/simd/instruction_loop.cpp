#include <cmath>

#include "optimized/simd/cast_loop.hpp"
#include "optimized/simd/float_mode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/instruction_loop.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

template <class From, class To, bool kDropsPayload>
EXACTILE_LOOP void cast_all(const CastLoop& /*loop*/, const Elements& elements) {
  // These loops only wait for memory, which Zen 4 streams a tenth faster in vectors of 256 bits than of 512.
  using Widest = std::conditional_t<sizeof(From) >= sizeof(To), From, To>;
  using Wide = hn::CappedTag<Widest, 32 / sizeof(Widest)>;
  const hn::Rebind<From, Wide> from;
  const hn::Rebind<To, Wide> to;
  const DefaultFloatMode mode;
  const auto* in = reinterpret_cast<const From*>(elements.in);
  auto* out = reinterpret_cast<To*>(elements.out);
#pragma GCC unroll 4
  for (std::size_t i = 0, count = elements.count; i < count; i += hn::Lanes(from)) {
    auto value = hn::LoadU(from, in + i);
    if constexpr (kDropsPayload)
      value = hn::IfThenElse(hn::Eq(value, value), value, hn::CopySign(hn::Set(from, NAN), value));
    if constexpr (sizeof(From) > sizeof(To)) {
      hn::StoreU(hn::DemoteTo(to, value), to, out + i);
    } else {
      hn::StoreU(hn::PromoteTo(to, value), to, out + i);
    }
  }
}

template <class From, class To>
CastLoop::Function cast_all_for(const Policy& policy) {
  return policy.nan_bits == NanBits::quiet ? cast_all<From, To, std::is_floating_point_v<From>>
                                           : cast_all<From, To, false>;
}

CastLoop choose_instruction_loop(const Cast& cast) {
  Policy usual = default_cast(cast.from, cast.to).policy;
  if (cast.from.bits >= 32 && cast.policy.nan_bits == NanBits::quiet) usual.nan_bits = NanBits::quiet;
  if (!cast.policy.gives_the_bits_of(usual)) return {};

  const auto goes = [&](std::string_view from, std::string_view to) {
    return is(cast.from, from) && is(cast.to, to);
  };
  CastLoop::Function run = nullptr;
  // Below AVX2, Highway 1.0.3 emulates float16 and mis-rounds it.
  if (kAvx2OrLater && goes("float32", "float16")) run = cast_all_for<float, hwy::float16_t>(cast.policy);
  if (kAvx2OrLater && goes("float16", "float32")) run = cast_all_for<hwy::float16_t, float>(cast.policy);
  if (goes("bfloat16", "float32")) run = cast_all_for<hwy::bfloat16_t, float>(cast.policy);
  if (goes("float32", "float64")) run = cast_all_for<float, double>(cast.policy);
  if (goes("float64", "float32")) run = cast_all_for<double, float>(cast.policy);
  return {run, "instruction"};
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(choose_instruction_loop);

CastLoop instruction_loop(const Cast& cast, const SimdTarget& target) {
  return EXACTILE_DISPATCH(choose_instruction_loop, target)(cast);
}

}  // namespace exactile
#endif
