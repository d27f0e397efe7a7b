// Lanes on their way to and from memory. Compiled once for each CPU target.
#if defined(EXACTILE_MEMORY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EXACTILE_MEMORY_INL
#undef EXACTILE_MEMORY_INL
#else
#define EXACTILE_MEMORY_INL
#endif

#include "core/codes.hpp"
#include "optimized/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {

/// Asks early for what a streaming loop will soon read. A prefetch never faults, so it may pass the end.
inline void prefetch(const std::byte* address) {
  constexpr std::ptrdiff_t kAhead = 2048;
  __builtin_prefetch(address + kAhead);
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

/// Reorders the bytes of each 128-bit block.
template <class T>
Lanes<T> shuffled(Lanes<T> value, const std::array<std::uint8_t, 16>& order) {
  const auto indices = hn::LoadDup128(hn::ScalableTag<std::uint8_t>{}, order.data());
  return Lanes<T>::from_bits(hn::TableLookupBytes(value.template as<std::uint8_t>(), indices));
}

/// The 32-bit permutation for a vector whose blocks each hold a piece of every one of `kSources` vectors.
template <std::size_t kSources>
auto in_order() {
  constexpr std::size_t kCount = Lanes<std::uint32_t>::kCount;
  static constexpr auto kIndices = [] {
    constexpr std::size_t kPiece = 4 / kSources;
    constexpr std::size_t kPerSource = kCount / kSources;
    std::array<std::int32_t, kCount> indices{};
    for (std::size_t i = 0; i < kCount; ++i) {
      indices[i] =
          static_cast<std::int32_t>(i % kPerSource / kPiece * 4 + i / kPerSource * kPiece + i % kPiece);
    }
    return indices;
  }();
  return hn::SetTableIndices(hn::ScalableTag<std::uint32_t>{}, kIndices.data());
}

/// The low bytes of four vectors' lanes, in order. The lanes' other bits must be `rest`.
inline Lanes<std::uint8_t> low_bytes(const std::array<Lanes<std::uint32_t>, 4>& v, std::uint32_t rest = 0) {
  static constexpr std::array<std::uint8_t, 16> kTransposed = {0, 4, 8,  12, 1, 5, 9,  13,
                                                               2, 6, 10, 14, 3, 7, 11, 15};
  const auto mixed = (v[0] ^ v[1] << 8) ^ (v[2] << 16 ^ v[3] << 24) ^ (rest ^ rest << 8 ^ rest << 16);
  const Lanes<std::uint32_t> sorted = shuffled(mixed, kTransposed);
  return Lanes<std::uint8_t>::from_bits(hn::TableLookupLanes(sorted.raw, in_order<4>()));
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
template <class In, class Out, class Vector>
void store_each(const Elements& elements, Vector vector, Code mask = ~Code{0}) {
  constexpr std::size_t kCount = decltype(vector(0))::kCount;
  constexpr std::size_t kStep = Lanes<Out>::kCount;
  const auto [in, out, count, random] = elements;
  const bool backwards = sizeof(In) == sizeof(Out) && is_better_backwards(in, out);
  for (std::size_t i = backwards ? count - kStep : 0, step = backwards ? -kStep : kStep; i < count;
       i += step) {
    const Lanes<Out> codes = packed<Out>([&](std::size_t k) { return vector(i + k * kCount); });
    store<Out>(sizeof(Out) == 1 ? codes & mask : codes, out + i * sizeof(Out));
  }
}

}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
