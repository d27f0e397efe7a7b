// Float32 vectors, and their way to and from memory as float32 or float16. Compiled once for each CPU target.
#if defined(EXACTILE_FLOATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EXACTILE_FLOATS_INL
#undef EXACTILE_FLOATS_INL
#else
#define EXACTILE_FLOATS_INL
#endif

#include <cmath>
#include <cstring>

#include "core/ops/arithmetic.hpp"
#include "optimized/simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {

using Bits = Lanes<std::uint32_t>;
using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
using Half = std::uint16_t;
constexpr std::int64_t kFloats = Bits::kCount;

inline Floats splat(float x) { return hn::Set(FloatTag{}, x); }
inline Floats to_floats(Bits whole) { return hn::ConvertTo(FloatTag{}, whole.as_signed()); }
inline Floats one_nan(Floats x) { return hn::IfThenElse(hn::Eq(x, x), x, Bits(0x7FC00000).as<float>()); }

inline Floats fused_multiply_add(Floats a, Floats b, Floats c) {
  if constexpr (HWY_NATIVE_FMA) return hn::MulAdd(a, b, c);
  HWY_ALIGN std::array<std::array<float, kFloats>, 3> lanes;
  for (const auto& [i, operand] : {std::pair{0, &a}, {1, &b}, {2, &c}})
    hn::Store(*operand, FloatTag{}, lanes[i].data());
  for (int i = 0; i < kFloats; ++i) lanes[0][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
  return hn::Load(FloatTag{}, lanes[0].data());
}

using HalfTag = hn::Rebind<Half, FloatTag>;
using Halves = hn::Vec<HalfTag>;

inline Floats widen(Halves halves) {
  if constexpr (kAvx2OrLater) {
    return hn::PromoteTo(FloatTag{}, hn::BitCast(hn::Rebind<hwy::float16_t, FloatTag>{}, halves));
  } else {
    static const Recipe recipe =
        make_recipe(default_cast(find_format("float16"), find_format("float32")), 32);
    return convert<Bits>(recipe, hn::PromoteTo(Bits::Tag{}, halves), 0).as<float>();
  }
}

/// How a signed float of one byte, with at most five exponent bits, becomes a float16 that the CPU can widen.
struct MinifloatFields {
  explicit MinifloatFields(const Recipe::Source& from)
      : to_sign(15 - std::countr_zero(from.sign)),
        to_place(from.mantissa_bits + to_sign - 10),
        kept(static_cast<Half>(0x8000 | from.magnitude_mask << (10 - from.mantissa_bits))),
        rebias(std::bit_cast<float>(
            static_cast<std::uint32_t>(127 + 15 + from.exponent_offset + from.mantissa_bits) << 23)) {}

  template <class Vector>
  Vector as_halves(Vector codes) const {
    const hn::DFromV<Vector> tag;
    const auto at_the_top =
        hn::BitCast(hn::RebindToSigned<decltype(tag)>{}, hn::ShiftLeftSame(codes, to_sign));
    return hn::And(hn::BitCast(tag, hn::ShiftRightSame(at_the_top, to_place)), hn::Set(tag, kept));
  }

  int to_sign;
  int to_place;
  Half kept;
  float rebias;  // the value over that float16's
};

inline Halves round_to_half(Floats x, OnOverflow overflow = OnOverflow::ieee) {
  const auto in_range = hn::Lt(hn::Abs(x), splat(65520));
  if (HWY_UNLIKELY(!hn::AllTrue(FloatTag{}, in_range))) {
    const Floats instead = overflow == OnOverflow::nan ? splat(NAN) : hn::CopySign(splat(65504), x);
    if (overflow != OnOverflow::ieee)
      x = hn::IfThenElse(hn::AndNot(in_range, hn::Lt(hn::Abs(x), splat(INFINITY))), instead, x);
    x = one_nan(x);
  }
  if constexpr (kAvx2OrLater) {
    return hn::BitCast(HalfTag{}, hn::DemoteTo(hn::Rebind<hwy::float16_t, FloatTag>{}, x));
  } else {
    static const Recipe recipe =
        make_recipe(default_cast(find_format("float32"), find_format("float16")), 32);
    return hn::TruncateTo(HalfTag{}, narrow(recipe, Bits::from_bits(x)).raw);
  }
}

inline Floats through_half(Floats x, OnOverflow overflow = OnOverflow::ieee) {
  return widen(round_to_half(x, overflow));
}

/// The first `count` lanes come from memory, and no other byte is read.
template <class Tag>
hn::Vec<Tag> load_some(Tag tag, const std::byte* from, std::int64_t count) {
  using T = hn::TFromD<Tag>;
  if (HWY_LIKELY(count == static_cast<std::int64_t>(hn::MaxLanes(tag))))
    return hn::LoadU(tag, reinterpret_cast<const T*>(from));
  if constexpr (!HWY_MEM_OPS_MIGHT_FAULT)
    return hn::MaskedLoad(hn::FirstN(tag, count), tag, reinterpret_cast<const T*>(from));
  HWY_ALIGN std::array<T, hn::MaxLanes(Tag{})> lanes{};
  std::memcpy(lanes.data(), from, count * sizeof(T));
  return hn::Load(tag, lanes.data());
}

template <class Tag>
void store_some(hn::Vec<Tag> value, Tag tag, std::byte* to, std::int64_t count) {
  using T = hn::TFromD<Tag>;
  if (HWY_LIKELY(count == static_cast<std::int64_t>(hn::MaxLanes(tag))))
    return hn::StoreU(value, tag, reinterpret_cast<T*>(to));
  if constexpr (!HWY_MEM_OPS_MIGHT_FAULT)
    return hn::BlendedStore(value, hn::FirstN(tag, count), tag, reinterpret_cast<T*>(to));
  HWY_ALIGN std::array<T, hn::MaxLanes(Tag{})> lanes;
  hn::Store(value, tag, lanes.data());
  std::memcpy(to, lanes.data(), count * sizeof(T));
}

/// `T` is float or Half.
template <class T>
Floats load_floats(const std::byte* values, std::int64_t index, std::int64_t count = kFloats) {
  const auto stored = load_some(hn::Rebind<T, FloatTag>{}, values + index * sizeof(T), count);
  if constexpr (std::is_same_v<T, Half>) {
    return widen(stored);
  } else {
    return stored;
  }
}

/// One value in every lane.
template <class T>
Floats load_splat(const std::byte* values, std::int64_t index) {
  T value;
  std::memcpy(&value, values + index * sizeof(T), sizeof(T));
  if constexpr (std::is_same_v<T, Half>) {
    return widen(hn::Set(HalfTag{}, value));
  } else {
    return splat(value);
  }
}

template <class T>
void store_floats(Floats x, std::byte* values, std::int64_t index, std::int64_t count,
                  OnOverflow half_overflow = OnOverflow::ieee) {
  if constexpr (std::is_same_v<T, Half>) {
    store_some(round_to_half(x, half_overflow), HalfTag{}, values + index * sizeof(T), count);
  } else {
    store_some(one_nan(x), FloatTag{}, values + index * sizeof(T), count);
  }
}

/// Calls `step(index, count)` for whole vectors, and then for what is left.
template <class Step>
void for_each_vector(std::int64_t total, Step step) {
  std::int64_t index = 0;
#pragma GCC unroll 2
  for (; index + kFloats <= total; index += kFloats) step(index, kFloats);
  if (index < total) step(index, total - index);
}

/// The same over a part of a longer span. Only the span's own end shortens a vector, since the next part
/// writes over whatever one spills into it.
template <class Step>
void for_each_spilling_vector(std::int64_t begin, std::int64_t end, std::int64_t span_end, Step step) {
  const std::int64_t whole_before = std::min(end, span_end - kFloats + 1);
  for (; begin < whole_before; begin += kFloats) step(begin, kFloats);
  if (HWY_UNLIKELY(begin < end)) step(begin, span_end - begin);
}

using CodeTag = hn::Rebind<std::uint8_t, FloatTag>;

/// An integer format of up to eight bits, to and from floats.
class ByteIntegers {
 public:
  ByteIntegers(Code mask, Code sign) : mask_(mask), sign_(sign) {}
  explicit ByteIntegers(const Format& format) : ByteIntegers(format.mask(), format.sign_bit()) {}

  /// Each value less its whole `zero_point`. A code is written into the mantissa of 2^23.
  Floats load(const std::byte* codes, std::int64_t count, Floats zero_point) const {
    const Bits pattern = Bits::from_bits(splat(0x1p23F)) | sign_;
    const Bits stored = hn::PromoteTo(Bits::Tag{}, load_some(CodeTag{}, codes, count));
    return hn::Sub(((stored & mask_) ^ pattern).as<float>(), hn::Add(pattern.as<float>(), zero_point));
  }

  Bytes8 saturated(const std::array<Bits, 4>& whole) const {
    const Bytes8 codes =
        unpacked_order<4>(sign_ != 0 ? pack_bytes<std::int8_t>(whole) : pack_bytes<std::uint8_t>(whole));
    if (mask_ == 0xFF) return codes;
    if (sign_ == 0) return hn::Min(codes.raw, Bytes8(mask_).raw);
    return least(most(codes, Bytes8(-sign_)), Bytes8(mask_ - sign_)) & mask_;
  }

  /// Stores `values(index, count)` over a part of a span, as `for_each_spilling_vector` takes it. It rounds
  /// to nearest even and saturates, and NaN gives 0.
  template <class Values>
  void store_each(std::int64_t begin, std::int64_t end, std::int64_t span_end, std::byte* codes,
                  Values values) const {
    const auto carefully = [&](std::int64_t i, std::int64_t count) {
      const Floats x = values(i, count);
      const Floats at_least = hn::Max(hn::IfThenElseZero(hn::Eq(x, x), x), splat(-static_cast<float>(sign_)));
      const Bits whole = to_int32<false>(hn::Min(at_least, splat(static_cast<float>(mask_ - sign_))));
      store_some(hn::TruncateTo(CodeTag{}, (whole & mask_).raw), CodeTag{}, codes + i, count);
    };
    for (; kAvx2OrLater && begin + 4 * kFloats <= end; begin += 4 * kFloats) {
      const auto whole =
          array_of<4>([&](int k) { return to_int32<false>(values(begin + k * kFloats, kFloats)); });
      store<std::uint8_t>(saturated(whole), codes + begin);
      if (HWY_LIKELY(!any(least(least(whole[0], whole[1]), least(whole[2], whole[3])) == kNoInt32))) continue;
      for (int k = 0; k < 4; ++k) carefully(begin + k * kFloats, kFloats);
    }
    for_each_spilling_vector(begin, end, span_end, carefully);
  }

 private:
  Code mask_;
  Code sign_;
};

}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
