// The physical limits: loops that only move the bytes, or only divide. race.py loads this file.

#include <cstdint>

#include "optimized/simd/target.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/limits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <std::size_t kReads, std::size_t kWrites>
void move(const float* in, float* out, std::size_t in_bytes) {
  const hn::ScalableTag<float> tag;
  const std::size_t lanes = hn::Lanes(tag);
#pragma GCC unroll 2
  for (std::size_t steps = in_bytes / (kReads * lanes * sizeof(float)); steps > 0; --steps) {
    auto all = hn::Zero(tag);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kReads; ++i, in += lanes) all = hn::Xor(all, hn::LoadU(tag, in));
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kWrites; ++i, out += lanes) hn::StoreU(all, tag, out);
  }
}

/// The larger side is cut down to the smaller times a power of two.
void move_bytes(const float* in, std::size_t in_bytes, float* out, std::size_t out_bytes) {
  if (in_bytes >= 8 * out_bytes) return move<8, 1>(in, out, 8 * out_bytes);
  if (in_bytes >= 4 * out_bytes) return move<4, 1>(in, out, 4 * out_bytes);
  if (in_bytes >= 2 * out_bytes) return move<2, 1>(in, out, 2 * out_bytes);
  if (out_bytes >= 8 * in_bytes) return move<1, 8>(in, out, in_bytes);
  if (out_bytes >= 4 * in_bytes) return move<1, 4>(in, out, in_bytes);
  if (out_bytes >= 2 * in_bytes) return move<1, 2>(in, out, in_bytes);
  move<1, 1>(in, out, HWY_MIN(in_bytes, out_bytes));
}

float divide(std::size_t count, float divisor) {
  const hn::ScalableTag<float> tag;
  auto x = hn::Iota(tag, 1);
  auto all = hn::Zero(tag);
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag), x = hn::Add(x, hn::Set(tag, 1)))
    all = hn::Xor(all, hn::Div(x, hn::Set(tag, divisor)));
  return hn::GetLane(all);
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(move_bytes);
HWY_EXPORT(divide);

extern "C" void only_move(const float* in, std::size_t in_bytes, float* out, std::size_t out_bytes) {
  EXACTILE_DISPATCH(move_bytes, best_simd_target())(in, in_bytes, out, out_bytes);
}

extern "C" float only_divide(std::size_t count) {
  return EXACTILE_DISPATCH(divide, best_simd_target())(count, 3);
}

}  // namespace exactile
#endif
