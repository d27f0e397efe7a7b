// The rounding core on Highway vectors. The guard toggles, so that this is compiled once for each CPU target.
#if defined(EXACTILE_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EXACTILE_LANES_INL
#undef EXACTILE_LANES_INL
#else
#define EXACTILE_LANES_INL
#endif

#include <hwy/highway.h>

#include <limits>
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

using Bytes8 = Lanes<std::uint8_t>;
using Words = Lanes<std::uint16_t>;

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

template <class T>
bool any(LaneMask<T> mask) {
  return !hn::AllFalse(hn::ScalableTag<T>{}, mask.raw);
}

/// Were the rare way any less likely, g++ would set up its constants afresh on each visit.
template <class T, class Rare>
Lanes<T> if_any(LaneMask<T> mask, Lanes<T> usual, Rare rare) {
  return __builtin_expect_with_probability(any(mask), 0, 0.7) ? rare() : usual;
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

/// Reorders the bytes of each 128-bit block.
template <class T>
Lanes<T> shuffled(Lanes<T> value, const std::array<std::uint8_t, 16>& order) {
  const auto indices = hn::LoadDup128(hn::ScalableTag<std::uint8_t>{}, order.data());
  return Lanes<T>::from_bits(hn::TableLookupBytes(value.template as<std::uint8_t>(), indices));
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
Lanes<T> excess(Lanes<T> a, Lanes<T> b) {
  if constexpr (sizeof(T) == 2)
    return hn::SaturatedSub(a.raw, b.raw);
  else
    return most(a - b, Lanes<T>(0));
}

/// Before AVX-512, x86 has no 16-bit shift by lane, so it multiplies by a power of two from a table.
template <class T>
constexpr bool kShiftsByLane = sizeof(T) != 2 || !HWY_ARCH_X86 || kAvx512;

/// 2^15 >> (`places` + `more`), where `more` is under 256.
inline Lanes<std::uint16_t> fraction_of_one(int places, Lanes<std::uint16_t> more) {
  using V = Lanes<std::uint16_t>;
  if constexpr (kShiftsByLane<std::uint16_t>) return V(0x8000 >> places) >> more;
  // An index with its top bit set gives zero.
  static constexpr std::array<std::uint8_t, 16> kPowers = {0,   0,  0,  0,  0, 0, 0, 0,
                                                           128, 64, 32, 16, 8, 4, 2, 1};
  const auto in_both_bytes =
      shuffled(more, {0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14}).as<std::uint8_t>();
  return lookup_bytes(
      kPowers, V::from_bits(hn::SaturatedAdd(in_both_bytes, V(0x7870 + 0x0101 * places).as<std::uint8_t>())));
}

template <class T>
std::pair<Lanes<T>, Lanes<T>> split(Lanes<T> a, Lanes<T> places) {
  if constexpr (kShiftsByLane<T>) {
    return {hn::Shr(a.raw, places.raw), hn::Shl(a.raw, (Lanes<T>(Lanes<T>::kBits) - places).raw)};
  } else {
    const Lanes<T> factor = fraction_of_one(-1, places);
    return {hn::MulHigh(a.raw, factor.raw), hn::Mul(a.raw, factor.raw)};
  }
}

template <class T>
Lanes<T> nearest(Lanes<T> a, int places, Lanes<T> more) {
  if constexpr (sizeof(T) == 2) {
    return Lanes<T>::from_bits(hn::MulFixedPoint15(a.as_signed(), fraction_of_one(places, more).as_signed()));
  } else {
    return ((a >> (more + (places - 1))) + 1) >> 1;
  }
}

template <class T>
Lanes<T> parity(Lanes<T> a, int places, Lanes<T> more) {
  if constexpr (sizeof(T) == 2) {
    return Lanes<T>(hn::Mul(a.raw, fraction_of_one(places, more).raw)) >> 15;
  } else {
    return (a >> (more + (places - 1)) >> 1) & 1;
  }
}

#include "optimized/rounding_core-inl.hpp"

/// A sum with this has no bits below 1, so it rounds to nearest even, and its low bits are the integer's.
template <class Float>
constexpr Float kShifter = 3 * (std::uint64_t{1} << (std::numeric_limits<Float>::digits - 2));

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

}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
