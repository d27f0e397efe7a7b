// Changes of lane width, with the x86 instructions that Highway 1.0.3 lacks. Compiled once for each CPU
// target.
#if defined(EXACTILE_PACKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EXACTILE_PACKS_INL
#undef EXACTILE_PACKS_INL
#else
#define EXACTILE_PACKS_INL
#endif

#include "optimized/simd/lanes-inl.hpp"

#undef EXACTILE_X86
#if HWY_TARGET == HWY_AVX2
#define EXACTILE_X86(instruction) _mm256_##instruction
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#define EXACTILE_X86(instruction) _mm512_##instruction
#endif

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {

/// Two vectors of signed lanes, saturated to `Out` of half their width. Each 128-bit block of the result has
/// that block of `a` and then of `b`, which `unpacked_order` undoes.
template <class Out, class T>
Lanes<hwy::MakeUnsigned<Out>> pack(Lanes<T> a, Lanes<T> b) {
  using Packed = Lanes<hwy::MakeUnsigned<Out>>;
#ifdef EXACTILE_X86
  const auto [x, y] = std::pair(a.raw.raw, b.raw.raw);
  using Vector = decltype(Packed::raw);
  if constexpr (std::is_same_v<Out, std::int8_t>) return Vector{EXACTILE_X86(packs_epi16)(x, y)};
  if constexpr (std::is_same_v<Out, std::uint8_t>) return Vector{EXACTILE_X86(packus_epi16)(x, y)};
  if constexpr (std::is_same_v<Out, std::int16_t>) return Vector{EXACTILE_X86(packs_epi32)(x, y)};
  if constexpr (std::is_same_v<Out, std::uint16_t>) return Vector{EXACTILE_X86(packus_epi32)(x, y)};
#else
  const hn::Half<hn::ScalableTag<Out>> half;
  return Packed::from_bits(hn::Combine(hn::ScalableTag<Out>{}, hn::DemoteTo(half, b.as_signed()),
                                       hn::DemoteTo(half, a.as_signed())));
#endif
}

/// Puts in order a vector whose blocks each hold a piece of every one of `kSources` vectors.
template <std::size_t kSources, class T>
Lanes<T> unpacked_order(Lanes<T> pieces) {
  constexpr std::size_t kCount = Lanes<std::uint32_t>::kCount;
  if constexpr (kCount == 4 || kSources == 1) return pieces;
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
  const auto indices = hn::SetTableIndices(hn::ScalableTag<std::uint32_t>{}, kIndices.data());
  return Lanes<T>::from_bits(hn::TableLookupLanes(pieces.template as<std::uint32_t>(), indices));
}

/// Orders the bytes so that interleaving them within blocks, the lower halves and then the upper, is in
/// order.
inline Bytes8 interleaving_order(Bytes8 bytes) {
  constexpr std::size_t kCount = Lanes<std::uint32_t>::kCount;
  static constexpr auto kIndices = [] {
    std::array<std::int32_t, kCount> indices{};
    for (std::size_t i = 0; i < kCount; ++i)
      indices[i] = static_cast<std::int32_t>(i / 4 * 2 + i % 2 + (i / 2 % 2) * kCount / 2);
    return indices;
  }();
  const auto indices = hn::SetTableIndices(hn::ScalableTag<std::uint32_t>{}, kIndices.data());
  return Bytes8::from_bits(hn::TableLookupLanes(bytes.as<std::uint32_t>(), indices));
}

template <class T>
struct LaneHalves {
  Lanes<T> high;
  Lanes<T> low;
};

/// How many vectors have a piece in each block of one that `halves_of` gave.
template <class T>
constexpr std::size_t kPieces = kAvx2 && sizeof(T) == 2 ? 2 : 1;

/// The halves of two vectors of elements twice as wide as T.
template <class T>
LaneHalves<T> halves_of(Lanes<T> first, Lanes<T> second) {
  if constexpr (kPieces<T> == 2) {
    static constexpr std::array<std::uint8_t, 16> kLowsThenHighs = {0, 1, 4, 5, 8,  9,  12, 13,
                                                                    2, 3, 6, 7, 10, 11, 14, 15};
    const auto a = shuffled(first, kLowsThenHighs).template as<std::uint64_t>();
    const auto b = shuffled(second, kLowsThenHighs).template as<std::uint64_t>();
    const hn::ScalableTag<std::uint64_t> quads;
    return {Words::from_bits(hn::InterleaveUpper(quads, a, b)),
            Words::from_bits(hn::InterleaveLower(quads, a, b))};
  } else {
    const hn::ScalableTag<T> tag;
    return {hn::ConcatOdd(tag, second.raw, first.raw), hn::ConcatEven(tag, second.raw, first.raw)};
  }
}

/// The array of `make(0)` and onwards.
template <std::size_t kCount, class Make>
auto array_of(Make make) {
  if constexpr (kCount == 2)
    return std::array{make(0), make(1)};
  else
    return std::array{make(0), make(1), make(2), make(3)};
}

/// Signed lanes, saturated to the bytes `Out`, in the order that `pack` leaves.
template <class Out>
Bytes8 pack_bytes(const std::array<Words, 2>& v) {
  return pack<Out>(v[0], v[1]);
}
template <class Out>
Bytes8 pack_bytes(const std::array<Lanes<std::uint32_t>, 4>& v) {
  return pack<Out>(pack<std::int16_t>(v[0], v[1]), pack<std::int16_t>(v[2], v[3]));
}

/// Toward zero if `kTruncates`, and otherwise to nearest even, for a value in range.
template <bool kTruncates>
Lanes<std::uint32_t> to_int32(hn::Vec<hn::ScalableTag<float>> x) {
#ifdef EXACTILE_X86
  return decltype(Lanes<std::uint32_t>::raw){kTruncates ? EXACTILE_X86(cvttps_epi32)(x.raw)
                                                        : EXACTILE_X86(cvtps_epi32)(x.raw)};
#else
  return Lanes<std::uint32_t>::from_bits(kTruncates ? hn::ConvertTo(hn::ScalableTag<std::int32_t>{}, x)
                                                    : hn::NearestInt(x));
#endif
}

/// What that gives from AVX2 on for a NaN, and for a value out of range.
constexpr std::uint32_t kNoInt32 = 0x80000000;

#ifdef EXACTILE_X86
template <bool kTruncates>
Lanes<std::uint32_t> to_int32(const std::array<hn::Vec<hn::ScalableTag<double>>, 2>& x) {
  const hn::ScalableTag<std::uint32_t> tag;
  const auto half = [&](int k) {
    return hn::Vec<hn::Half<decltype(tag)>>{kTruncates ? EXACTILE_X86(cvttpd_epi32)(x[k].raw)
                                                       : EXACTILE_X86(cvtpd_epi32)(x[k].raw)};
  };
  return hn::Combine(tag, half(1), half(0));
}
#endif

}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
