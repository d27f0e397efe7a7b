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
  const bool backwards = kInBytes == sizeof(typename Writer::Stored) && is_better_backwards(in, out);
  const std::size_t step = backwards ? -Bytes8::kCount : Bytes8::kCount;
  for (std::size_t done = 0; done < count; done += kChunk) {
    const std::size_t end = std::min(done + kChunk, count);
    for (std::size_t i = backwards ? end - Bytes8::kCount : done, last = backwards ? done + step : end;
         i != last; i += step) {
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
  if (is(from, "float8_e8m0fnu")) return take_shortcut<ReadExponents, Writer>;
  if (!is_minifloat(from)) return nullptr;
  return is(from, "float8_e5m2") ? take_shortcut<ReadMinifloats<true>, Writer>
                                 : take_shortcut<ReadMinifloats<false>, Writer>;
}

template <class Writer>
Function from_short_float(const Format& from) {
  if (is(from, "float16")) return take_shortcut<ReadFloats<hwy::float16_t>, Writer>;
  return is(from, "bfloat16") ? take_shortcut<ReadFloats<hwy::bfloat16_t>, Writer> : nullptr;
}

/// Calls `use` with the reader's type. A long integer must fit `kBits` bits.
template <int kBits, class Use>
Function with_integer_reader(const Format& from, Use use) {
  if (from.bits != 8 * from.bytes()) return nullptr;
  return with_storage_type(from.bytes(), [&]<class T>(T) -> Function {
    if constexpr (sizeof(T) >= 4)
      return use(std::type_identity<ReadLongIntegers<T, kBits>>{});
    else
      return from.is_signed ? use(std::type_identity<ReadShortIntegers<hwy::MakeSigned<T>>>{})
                            : use(std::type_identity<ReadShortIntegers<T>>{});
  });
}

/// For a floating target, to which the reader must give exact values.
template <class Writer, class ByteWriter = Writer>
Function from_integer(const Format& from) {
  return with_integer_reader<24>(from, []<class Reader>(std::type_identity<Reader>) {
    return take_shortcut<AsFloats<Reader>,
                         std::conditional_t<sizeof(typename Reader::Stored) == 1, ByteWriter, Writer>>;
  });
}

template <class Stored>
Function to_integer(const Format& from) {
  using Writer = WriteIntegers<Stored>;
  if (from.is_integer()) {
    return with_integer_reader<31>(from, []<class Reader>(std::type_identity<Reader>) -> Function {
      // The loop is shorter where int32 would be a detour.
      constexpr std::size_t kBytes = sizeof(typename Reader::Stored);
      if constexpr (kBytes == sizeof(Stored) || kBytes + sizeof(Stored) == 3)
        return nullptr;
      else
        return take_shortcut<Reader, Writer>;
    });
  }
  if (is(from, "float32")) return take_shortcut<ReadFloats<float>, Writer>;
  if constexpr (sizeof(Stored) < 8) {
    if (is(from, "float64")) return take_shortcut<ReadDoubles<>, Writer>;
  }
  return from.bits == 16 ? from_short_float<Writer>(from) : from_byte_float<Writer>(from);
}

Function to_half(const Format& from, const Format& to) {
  if (from.is_integer()) return from_integer<WriteHalves>(from);
  if (is(from, "float64")) return take_shortcut<ReadDoubles<kBitsUnderOddFloat>, WriteHalves>;
  if (is(from, "float8_e5m2")) return take_shortcut<ReadTopBytes, WriteAsIs<Half>>;
  const bool is_all_normal =
      from.min_exponent() - 3 >= to.min_exponent() && from.max_exponent() <= to.max_exponent();
  return is_minifloat(from) && from.mantissa_bits == 3 && is_all_normal
             ? take_shortcut<ReadAsHalves, WriteAsIs<Half>>
             : nullptr;
}

Function to_bfloat(const Format& from) {
  using Writer = WriteBfloats<false>;
  if (from.is_integer()) return from_integer<Writer, WriteBfloats<true>>(from);
  if (is(from, "float64")) return take_shortcut<ReadDoubles<kBitsUnderOddBfloat>, Writer>;
  if (is(from, "float32")) return take_shortcut<ReadFloats<float>, Writer>;
  if (is(from, "float16")) return take_shortcut<ReadFloats<hwy::float16_t>, Writer>;
  return from_byte_float<WriteBfloats<true>>(from);
}

Function to_exponent(const Format& from) {
  if (from.is_integer()) return from_integer<WriteExponents>(from);
  if (is(from, "float64")) return take_shortcut<ReadDoubles<kBitsUnderOddFloat>, WriteExponents>;
  if (is(from, "float32")) return take_shortcut<ReadFloats<float>, WriteExponents>;
  return from_short_float<WriteExponents>(from);
}

Function choose_shortcut(const Cast& cast) {
  const auto& [from, to, policy] = cast;
  Policy usual = default_cast(from, to).policy;
  if (to.is_integer() && policy.rounding == Rounding::toward_zero) usual.rounding = policy.rounding;
  if (!policy.gives_the_bits_of(usual)) return nullptr;
  if (to.is_integer())
    return with_storage_type(to.bytes(), [&]<class Stored>(Stored) { return to_integer<Stored>(cast.from); });
  if (is(to, "float16")) return to_half(from, to);
  if (is(to, "bfloat16")) return to_bfloat(from);
  if (is(to, "float8_e8m0fnu")) return to_exponent(from);
  // Where the source is as wide as the target, or int32, the loop is as short.
  if (from.is_integer() && (from.bits == 32 || from.bits == to.bits)) return nullptr;
  if (is(to, "float64")) {
    if (from.is_integer())
      return with_integer_reader<31>(
          from, []<class Reader>(std::type_identity<Reader>) { return take_shortcut<Reader, WriteDoubles>; });
    return from.bits == 16 ? from_short_float<WriteDoubles>(from) : from_byte_float<WriteDoubles>(from);
  }
  if (!is(to, "float32")) return nullptr;
  if (!from.is_integer()) return from_byte_float<WriteAsIs<float>>(from);
  return from.bits == 64 ? take_shortcut<ReadRoundedQuads, WriteAsIs<float>>
                         : from_integer<WriteAsIs<float>>(from);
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
