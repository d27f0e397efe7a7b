#include "optimized/simd/shortcut.hpp"

#include <algorithm>

#include "optimized/simd/float_mode.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/shortcut.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

#ifdef EXACTILE_X86

#include "optimized/simd/shortcut_readers-inl.hpp"
#include "optimized/simd/shortcut_writers-inl.hpp"

using Function = Shortcut::Function;

template <class Reader, class Writer>
EXACTILE_LOOP std::size_t take_shortcut(const Recipe& recipe, const Elements& elements) {
  constexpr std::size_t kChunk = 8 * kCastBlock;
  constexpr std::size_t kInBytes = sizeof(typename Reader::Stored);
  const DefaultFloatMode mode;
  const auto [in, out, count, random] = elements;
  Reader read(recipe);
  Writer write(recipe);
  for (std::size_t done = 0; done < count; done += kChunk) {
    for (std::size_t i = done; i < std::min(done + kChunk, count); i += Bytes8::kCount) {
      if constexpr (kInBytes >= 4) prefetch<kInBytes * Bytes8::kCount>(in + i * kInBytes);
      write(read(in + i * kInBytes), out + i * sizeof(typename Writer::Stored));
    }
    if (read.doubts() || write.doubts()) return done;
  }
  return count;
}

/// Signed, with at most five exponent bits, and so near 1 that a float32 factor can correct its bias.
bool is_minifloat(const Format& f) {
  return f.family == Family::floating && f.bytes() == 1 && f.bits > 4 && f.has_zero &&
         f.bits - f.mantissa_bits <= 6 && std::abs(f.min_exponent()) < 64;
}

template <class Writer>
Function from_byte_float(const Format& from) {
  if (from.name == "float8_e8m0fnu") return from.scale == 0 ? take_shortcut<ReadExponents, Writer> : nullptr;
  if (!is_minifloat(from)) return nullptr;
  return from.label() == "float8_e5m2" ? take_shortcut<ReadMinifloats<true>, Writer>
                                       : take_shortcut<ReadMinifloats<false>, Writer>;
}

template <class Writer>
Function from_short_float(const Format& from) {
  if (from.label() == "float16") return take_shortcut<ReadFloats<hwy::float16_t>, Writer>;
  return from.label() == "bfloat16" ? take_shortcut<ReadFloats<hwy::bfloat16_t>, Writer> : nullptr;
}

/// For a target narrower than float32, to which the reader must give exact values.
template <class Writer, class ByteWriter = Writer>
Function from_integer(const Format& from) {
  if (from.bits == 8)
    return from.is_signed ? take_shortcut<ReadShortIntegers<std::int8_t>, ByteWriter>
                          : take_shortcut<ReadShortIntegers<std::uint8_t>, ByteWriter>;
  if (from.bits == 16)
    return from.is_signed ? take_shortcut<ReadShortIntegers<std::int16_t>, Writer>
                          : take_shortcut<ReadShortIntegers<std::uint16_t>, Writer>;
  if (from.bits == 32) return take_shortcut<ReadLongIntegers<std::uint32_t, 24>, Writer>;
  return from.bits == 64 ? take_shortcut<ReadLongIntegers<std::uint64_t, 24>, Writer> : nullptr;
}

template <class Stored>
Function to_integer(const Format& from) {
  using Writer = WriteIntegers<Stored>;
  if (from.label() == "float32") return take_shortcut<ReadFloats<float>, Writer>;
  if constexpr (sizeof(Stored) < 8) {
    if (from.label() == "float64") return take_shortcut<ReadDoubles<false>, Writer>;
  }
  return from.bits == 16 ? from_short_float<Writer>(from) : from_byte_float<Writer>(from);
}

Function to_half(const Format& from, const Format& to) {
  if (from.is_integer()) return from_integer<WriteHalves>(from);
  if (from.label() == "float64") return take_shortcut<ReadDoubles<true>, WriteHalves>;
  if (from.label() == "float8_e5m2") return take_shortcut<ReadTopBytes, WriteAsIs<Half>>;
  const bool is_all_normal =
      from.min_exponent() - 3 >= to.min_exponent() && from.max_exponent() <= to.max_exponent();
  return is_minifloat(from) && from.mantissa_bits == 3 && is_all_normal
             ? take_shortcut<ReadAsHalves, WriteAsIs<Half>>
             : nullptr;
}

Function to_bfloat(const Format& from) {
  using Writer = WriteBfloats<false>;
  if (from.is_integer()) return from_integer<Writer, WriteBfloats<true>>(from);
  if (from.label() == "float64") return take_shortcut<ReadDoubles<true>, Writer>;
  if (from.label() == "float16") return take_shortcut<ReadFloats<hwy::float16_t>, Writer>;
  return from_byte_float<WriteBfloats<true>>(from);
}

Function to_exponent(const Format& from) {
  if (from.is_integer()) return from_integer<WriteExponents>(from);
  if (from.label() == "float64") return take_shortcut<ReadDoubles<true>, WriteExponents>;
  if (from.label() == "float32") return take_shortcut<ReadFloats<float>, WriteExponents>;
  return from_short_float<WriteExponents>(from);
}

Function choose_shortcut(const Cast& cast) {
  const auto& [from, to, policy] = cast;
  Policy usual = default_cast(from, to).policy;
  if (to.is_integer() && policy.rounding == Rounding::toward_zero) usual.rounding = policy.rounding;
  if (!policy.gives_the_bits_of(usual) || to.scale != 0) return nullptr;
  if (to.is_integer())
    return with_storage_type(to.bytes(), [&]<class Stored>(Stored) { return to_integer<Stored>(cast.from); });
  if (to.name == "float16") return to_half(from, to);
  if (to.name == "bfloat16") return to_bfloat(from);
  if (to.name == "float8_e8m0fnu") return to_exponent(from);
  if (to.name == "float64")
    return from.bits == 16 ? from_short_float<WriteDoubles>(from) : from_byte_float<WriteDoubles>(from);
  if (to.name != "float32") return nullptr;
  return from.is_integer() && from.bits == 64 ? take_shortcut<ReadRoundedQuads, WriteAsIs<float>>
                                              : from_byte_float<WriteAsIs<float>>(from);
}

#else

// The instructions that make a shortcut shorter than the loops are those of AVX2 and AVX-512.
Shortcut::Function choose_shortcut(const Cast& /*cast*/) { return nullptr; }

#endif

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(choose_shortcut);

Shortcut make_shortcut(const Cast& cast, const SimdTarget& target) {
  const Shortcut::Function run = EXACTILE_DISPATCH(choose_shortcut, target)(cast);
  return run == nullptr ? Shortcut{} : Shortcut{run, make_recipe(cast, 64)};
}

}  // namespace exactile
#endif
