// Lanes on their way to and from memory. Compiled once for each CPU target.
#if defined(EXACTILE_MEMORY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EXACTILE_MEMORY_INL
#undef EXACTILE_MEMORY_INL
#else
#define EXACTILE_MEMORY_INL
#endif

#include "optimized/simd/cast_loop.hpp"
#include "optimized/simd/packs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {

/// Asks early for what a streaming loop will soon read. A prefetch never faults, so it may pass the end.
template <std::size_t kBytes = 1>
void prefetch(const std::byte* address) {
  constexpr std::size_t kAhead = 2048;
#pragma GCC unroll 8
  for (std::size_t line = 0; line < kBytes; line += 64) __builtin_prefetch(address + kAhead + line);
}

/// With 512-bit vectors, Zen 4 holds up a load that shares its low twelve address bits with a store just
/// before it. Arrays that were allocated in turn often lie so, and going backwards through them is twice as
/// fast.
inline bool is_better_backwards(const void* in, const void* out) {
  return kAvx512 &&
         (reinterpret_cast<std::uintptr_t>(out) - reinterpret_cast<std::uintptr_t>(in) - 1) % 4096 < 512;
}

/// Loads a lane's worth of `Stored` elements, zero-extended. Addresses need no alignment.
template <class T, class Stored>
Lanes<T> load(const void* address) {
  using Tag = hn::ScalableTag<T>;
  const auto stored = hn::LoadU(hn::Rebind<Stored, Tag>{}, static_cast<const Stored*>(address));
  if constexpr (sizeof(Stored) == sizeof(T)) {
    return stored;
  } else if constexpr (sizeof(T) == 8 && sizeof(Stored) < 4) {
    return hn::PromoteTo(Tag{}, hn::PromoteTo(hn::Rebind<std::uint32_t, Tag>{}, stored));
  } else {
    return hn::PromoteTo(Tag{}, stored);
  }
}

/// Stores the low bits of each lane.
template <class Stored, class T>
void store(Lanes<T> value, void* address) {
  const hn::Rebind<Stored, hn::ScalableTag<T>> stored;
  if constexpr (sizeof(Stored) == sizeof(T)) {
    hn::StoreU(value.raw, stored, static_cast<Stored*>(address));
  } else {
    hn::StoreU(hn::TruncateTo(stored, value.raw), stored, static_cast<Stored*>(address));
  }
}

/// One whole vector with the low bits of the lanes of `vector(first)` and those after it.
template <class Out, class Vector>
Lanes<Out> packed(const Vector& vector, std::size_t first = 0) {
  using Lane = decltype(vector(0))::Lane;
  if constexpr (sizeof(Out) == sizeof(Lane)) {
    return vector(first);
  } else {
    using Wide = hwy::MakeWide<Out>;
    const Lanes<Wide> lower = packed<Wide>(vector, first);
    const Lanes<Wide> upper = packed<Wide>(vector, first + Lanes<Wide>::kCount / Lanes<Lane>::kCount);
    return hn::ConcatEven(hn::ScalableTag<Out>{}, upper.template as<Out>(), lower.template as<Out>());
  }
}

/// Stores the low bits of `vector(index)` for each vector's worth of elements. Bytes keep only their `mask`.
/// A short loop gains from taking up to `kAtOnce` vectors a turn.
template <class In, class Out, std::size_t kAtOnce = 1, class Vector>
void store_each(const Elements& elements, Vector vector, Code mask = ~Code{0}) {
  constexpr std::size_t kCount = decltype(vector(0))::kCount;
  constexpr std::size_t kStep = std::min(kAtOnce * Lanes<Out>::kCount, kCastBlock);
  const auto [in, out, count, random] = elements;
  const bool backwards = sizeof(In) == sizeof(Out) && is_better_backwards(in, out);
  for (std::size_t first = backwards ? count - kStep : 0, step = backwards ? -kStep : kStep; first < count;
       first += step) {
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kStep; part += Lanes<Out>::kCount) {
      const std::size_t i = first + (backwards ? kStep - Lanes<Out>::kCount - part : part);
      const Lanes<Out> codes = packed<Out>([&](std::size_t k) { return vector(i + k * kCount); });
      store<Out>(sizeof(Out) == 1 ? codes & mask : codes, out + i * sizeof(Out));
    }
  }
}

}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
