#include "optimized/simd/streaming.hpp"

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/streaming.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void stream_loop(const std::byte* from, std::byte* to, std::size_t bytes) {
  const hn::ScalableTag<std::uint32_t> tag;
  for (std::size_t i = 0; i < bytes; i += 4 * hn::Lanes(tag))
    hn::Stream(hn::Load(tag, reinterpret_cast<const std::uint32_t*>(from + i)), tag,
               reinterpret_cast<std::uint32_t*>(to + i));
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(stream_loop);

StreamLines stream_lines(const SimdTarget& target) {
  return HWY_ARCH_X86 ? EXACTILE_DISPATCH(stream_loop, target) : nullptr;
}

void finish_streaming() { hwy::FlushStream(); }

}  // namespace exactile
#endif
