// The rounding core on Highway vectors. The guard toggles, so that this is compiled once for each CPU target.
#if defined(EXACTILE_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EXACTILE_LANES_INL
#undef EXACTILE_LANES_INL
#else
#define EXACTILE_LANES_INL
#endif

#include <hwy/highway.h>

#include <utility>

#include "optimized/recipe.hpp"

/// Inlines everything into a loop. Under a sanitizer that takes the compiler minutes, and speed is not the
/// point.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define EXACTILE_LOOP
#else
#define EXACTILE_LOOP __attribute__((flatten))
#endif

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr bool kAvx2 = HWY_TARGET == HWY_AVX2;
constexpr bool kAvx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
constexpr bool kAvx2OrLater = kAvx2 || kAvx512;

template <class T>
struct Lanes;

template <class T>
struct LaneMask {
  hn::Mask<hn::ScalableTag<T>> raw;
};

template <class T>
struct Lanes {
  using Lane = T;
  using Tag = hn::ScalableTag<T>;
  using Mask = LaneMask<T>;
  static constexpr int kBits = 8 * sizeof(T);
  static constexpr std::size_t kCount = hn::MaxLanes(Tag{});

  hn::Vec<Tag> raw;

  Lanes(hn::Vec<Tag> vector) : raw(vector) {}
  Lanes(std::uint64_t constant) : raw(hn::Set(Tag{}, static_cast<T>(constant))) {}

  template <class Other>
  auto as() const {
    return hn::BitCast(hn::ScalableTag<Other>{}, raw);
  }
  auto as_signed() const { return as<hwy::MakeSigned<T>>(); }
  template <class Vector>
  static Lanes from_bits(Vector vector) {
    return hn::BitCast(Tag{}, vector);
  }

  Lanes operator+(Lanes b) const { return hn::Add(raw, b.raw); }
  Lanes operator-(Lanes b) const { return hn::Sub(raw, b.raw); }
  Lanes operator&(Lanes b) const { return hn::And(raw, b.raw); }
  Lanes operator|(Lanes b) const { return hn::Or(raw, b.raw); }
  Lanes operator^(Lanes b) const { return hn::Xor(raw, b.raw); }
  Lanes operator<<(int count) const { return hn::ShiftLeftSame(raw, count); }
  Lanes operator>>(int count) const { return hn::ShiftRightSame(raw, count); }
  Lanes operator<<(Lanes count) const { return zero_if_too_far(hn::Shl(raw, safe(count)), count); }
  Lanes operator>>(Lanes count) const { return zero_if_too_far(hn::Shr(raw, safe(count)), count); }
  Mask operator==(Lanes b) const { return {hn::Eq(raw, b.raw)}; }

 private:
  // Highway leaves long shifts undefined; from AVX2 on, the instructions give zero.
  static auto safe(Lanes count) { return kAvx2OrLater ? count.raw : (count & (kBits - 1)).raw; }
  static Lanes zero_if_too_far(hn::Vec<Tag> shifted, Lanes count) {
    return kAvx2OrLater ? shifted : hn::IfThenElseZero(hn::Eq(safe(count), count.raw), shifted);
  }
};

template <class T>
LaneMask<T> operator&(LaneMask<T> a, LaneMask<T> b) {
  return {hn::And(a.raw, b.raw)};
}
template <class T>
LaneMask<T> operator|(LaneMask<T> a, LaneMask<T> b) {
  return {hn::Or(a.raw, b.raw)};
}
template <class T>
LaneMask<T> operator!(LaneMask<T> a) {
  return {hn::Not(a.raw)};
}

template <class T>
LaneMask<T> less(Lanes<T> a, Lanes<T> b) {
  return {hn::RebindMask(hn::ScalableTag<T>{}, hn::Lt(a.as_signed(), b.as_signed()))};
}
template <class T>
LaneMask<T> above(Lanes<T> a, Lanes<T> b) {
  return {hn::Gt(a.raw, b.raw)};
}
template <class T>
Lanes<T> least(Lanes<T> a, Lanes<T> b) {
  return Lanes<T>::from_bits(hn::Min(a.as_signed(), b.as_signed()));
}
template <class T>
Lanes<T> most(Lanes<T> a, Lanes<T> b) {
  return Lanes<T>::from_bits(hn::Max(a.as_signed(), b.as_signed()));
}
template <class T>
Lanes<T> select(LaneMask<T> mask, Lanes<T> a, Lanes<T> b) {
  return hn::IfThenElse(mask.raw, a.raw, b.raw);
}
template <class T>
Lanes<T> ones(LaneMask<T> mask) {
  return hn::VecFromMask(hn::ScalableTag<T>{}, mask.raw);
}
template <class T>
Lanes<T> is_nonzero(Lanes<T> a) {
  return hn::Min(a.raw, Lanes<T>(1).raw);
}

template <class T, class Rare>
Lanes<T> if_any(LaneMask<T> mask, Lanes<T> usual, Rare rare) {
  return HWY_LIKELY(hn::AllFalse(hn::ScalableTag<T>{}, mask.raw)) ? usual : rare();
}

/// Looks up every byte of `index`, each under 16.
template <class T>
Lanes<T> lookup_bytes(const std::array<std::uint8_t, 16>& table, Lanes<T> index) {
  const auto entries = hn::LoadDup128(hn::ScalableTag<std::uint8_t>{}, table.data());
  return Lanes<T>::from_bits(hn::TableLookupBytes(entries, index.template as<std::uint8_t>()));
}
template <class T>
Lanes<T> lookup(const std::array<std::uint8_t, 16>& table, Lanes<T> index) {
  return lookup_bytes(table, index) & 0xFF;
}

/// Read off the exponent of the value as a float. With the second bit cleared, no rounding mode can carry
/// into it.
inline Lanes<std::uint32_t> leading_zeros(Lanes<std::uint32_t> a) {
  using V = Lanes<std::uint32_t>;
  const V sparse = hn::AndNot((a >> 1).raw, a.raw);
  const V sign_and_exponent = V::from_bits(hn::ConvertTo(hn::ScalableTag<float>{}, sparse.as_signed())) >> 23;
  return least(most(V(127 + 31) - sign_and_exponent, V(0)), V(32));
}
inline Lanes<std::uint64_t> leading_zeros(Lanes<std::uint64_t> a) {
  using V = Lanes<std::uint64_t>;
  const V halves = V::from_bits(leading_zeros(Lanes<std::uint32_t>(a.as<std::uint32_t>())).raw);
  const V high = halves >> 32;
  return select(high == 32, high + (halves & 0xFF), high);
}

template <class T>
std::pair<Lanes<T>, Lanes<T>> split(Lanes<T> a, Lanes<T> places) {
  if constexpr (sizeof(T) == 2 && HWY_ARCH_X86 && (kAvx2 || !kAvx2OrLater)) {
    // Before AVX-512 there is no 16-bit shift by lane. Both halves of a · 2^(16 - places) do the same.
    static constexpr std::array<std::uint8_t, 16> kPowers = {1, 0,   0,  0,  0,  0, 0, 0,
                                                             0, 128, 64, 32, 16, 8, 4, 2};
    const Lanes<T> factor =
        lookup_bytes(kPowers, Lanes<T>(hn::Mul(places.raw, Lanes<T>(0x0101).raw)) ^ 0x0800);
    return {hn::MulHigh(a.raw, factor.raw), hn::Mul(a.raw, factor.raw)};
  } else {
    return {hn::Shr(a.raw, places.raw), hn::Shl(a.raw, (Lanes<T>(Lanes<T>::kBits) - places).raw)};
  }
}

#include "optimized/rounding_core-inl.hpp"

/// a + b rounded to odd, so that rounding it again to fewer bits is one rounding of the exact sum.
template <class Vector>
Vector add_to_odd(Vector a, Vector b) {
  using Tag = hn::DFromV<Vector>;
  using V = Lanes<hwy::MakeUnsigned<hn::TFromD<Tag>>>;
  const Vector sum = hn::Add(a, b);
  const Vector b_part = hn::Sub(sum, a);
  const Vector error = hn::Add(hn::Sub(a, hn::Sub(sum, b_part)), hn::Sub(b, b_part));
  const V bits = V::from_bits(sum);
  const V truncated = bits + ones(less(bits ^ V::from_bits(error), V(0)));
  return hn::IfThenElse(hn::Gt(hn::Abs(error), hn::Zero(Tag{})), hn::BitCast(Tag{}, (truncated | 1).raw),
                        sum);
}

/// Asks early for what a streaming loop will soon read. A prefetch never faults, so it may pass the end.
inline void prefetch(const std::byte* address) {
  constexpr std::ptrdiff_t kAhead = 2048;
  __builtin_prefetch(address + kAhead);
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
  const hn::ScalableTag<std::uint8_t> bytes;
  const auto mixed = (v[0] ^ v[1] << 8) ^ (v[2] << 16 ^ v[3] << 24) ^ (rest ^ rest << 8 ^ rest << 16);
  const auto sorted =
      hn::TableLookupBytes(mixed.as<std::uint8_t>(), hn::LoadDup128(bytes, kTransposed.data()));
  return hn::BitCast(bytes,
                     hn::TableLookupLanes(hn::BitCast(Lanes<std::uint32_t>::Tag{}, sorted), in_order<4>()));
}

/// Stores vectors 0 to 3, whose lanes must fit `Stored`. From 32 bits to bytes that takes one permutation,
/// not four.
template <class Stored, class Vector>
void store_four(Vector vector, std::byte* out) {
  using V = decltype(vector(0));
  if constexpr (sizeof(Stored) == 1 && V::kBits == 32) {
    store<Stored>(low_bytes({vector(0), vector(1), vector(2), vector(3)}), out);
  } else {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) store<Stored>(vector(k), out + k * V::kCount * sizeof(Stored));
  }
}

}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
