// What the loops that find a scale for each row or block share. Compiled once for each CPU target.
#if defined(EXACTILE_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EXACTILE_ROWS_INL
#undef EXACTILE_ROWS_INL
#else
#define EXACTILE_ROWS_INL
#endif

#include "optimized/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {

using VectorALane = std::array<Floats, kFloats>;

/// Lane i of the result combines all the lanes of vector i. That is far cheaper than reducing each alone.
template <class Combine>
Floats reduce_each(VectorALane vectors, Combine combine) {
#pragma GCC unroll 4
  for (std::size_t count = kFloats / 2; count > 0; count /= 2) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) {
      vectors[i] = combine(hn::ConcatEven(FloatTag{}, vectors[2 * i + 1], vectors[2 * i]),
                           hn::ConcatOdd(FloatTag{}, vectors[2 * i + 1], vectors[2 * i]));
    }
  }
  return vectors[0];
}

inline std::array<float, kFloats> lanes_of(Floats x) {
  std::array<float, kFloats> lanes;
  hn::StoreU(x, FloatTag{}, lanes.data());
  return lanes;
}

/// The least and the greatest value of some rows, a row in each lane.
struct Extremes {
  Floats low;
  Floats high;
  std::int64_t finite_rows;  // those before the first with a NaN or an infinity
};

/// Of +0 and -0 the first wins, so that the result does not depend on the vector's width.
template <class T>
Floats with_first_zeros(Floats ends, const std::byte* values, std::int64_t rows, std::int64_t columns) {
  if (HWY_LIKELY(hn::AllFalse(FloatTag{}, hn::Eq(ends, splat(0))))) return ends;
  std::array<float, kFloats> lanes = lanes_of(ends);
  for (std::int64_t r = 0; r < rows; ++r) {
    if (lanes[r] != 0) continue;
    std::int64_t first = r * columns;
    while (hn::GetLane(load_splat<T>(values, first)) != 0) ++first;
    lanes[r] = hn::GetLane(load_splat<T>(values, first));
  }
  return hn::LoadU(FloatTag{}, lanes.data());
}

template <class T>
HWY_NOINLINE std::int64_t first_row_not_finite(const std::byte* values, std::int64_t rows,
                                               std::int64_t columns) {
  std::int64_t i = 0;
  while (i < rows * columns && std::isfinite(hn::GetLane(load_splat<T>(values, i)))) ++i;
  return i / columns;
}

/// Rows take two passes, a group at a time. Each pass asks for half of the next group, so that memory is
/// never idle. `offset` is in bytes from the start of the group.
inline void prefetch_next_group(const std::byte* group, std::int64_t row_bytes, int pass,
                                std::int64_t offset) {
  __builtin_prefetch(group + (kFloats + pass * kFloats / 2) * row_bytes + offset / 2);
}

/// For a group of up to a vector's worth of rows. The lanes past them repeat the last.
template <class T>
Extremes extremes(const std::byte* values, std::int64_t rows, std::int64_t columns) {
  VectorALane lows;
  VectorALane highs;
  Floats total = splat(0);
  // A short row's vector may reach into the next.
  for (std::int64_t r = 0; r < kFloats && columns <= kFloats; ++r) {
    const std::int64_t start = std::min(r, rows - 1) * columns;
    const Floats some = load_floats<T>(values, start, std::min(kFloats, rows * columns - start));
    lows[r] = highs[r] = hn::IfThenElse(hn::FirstN(FloatTag{}, columns), some, load_splat<T>(values, start));
    total = hn::Add(total, lows[r]);
  }
  // A long row's last vector may overlap the one before it.
  for (std::int64_t r = 0; r < kFloats && columns > kFloats; ++r) {
    const std::int64_t start = std::min(r, rows - 1) * columns;
    Floats low = load_floats<T>(values, start + columns - kFloats);
    Floats high = low;
    Floats sum = low;
    const auto take = [&](Floats a, Floats b) {
      low = hn::Min(low, hn::Min(a, b));
      high = hn::Max(high, hn::Max(a, b));
      sum = hn::Add(sum, hn::Add(a, b));
    };
    std::int64_t column = 0;
    for (; column + 2 * kFloats < columns; column += 2 * kFloats) {
      prefetch_next_group(values, columns * sizeof(T), 0, (start + column) * sizeof(T));
      take(load_floats<T>(values, start + column), load_floats<T>(values, start + column + kFloats));
    }
    if (column + kFloats < columns) {
      prefetch_next_group(values, columns * sizeof(T), 0, (start + column) * sizeof(T));
      const Floats x = load_floats<T>(values, start + column);
      take(x, x);
    }
    lows[r] = low;
    highs[r] = high;
    total = hn::Add(total, sum);
  }
  // A sum is finite only if all its terms are.
  const bool is_finite = hn::AllTrue(FloatTag{}, hn::Lt(hn::Abs(total), splat(INFINITY)));
  const std::int64_t finite_rows =
      HWY_LIKELY(is_finite) ? rows : first_row_not_finite<T>(values, rows, columns);
  const Floats low = reduce_each(lows, [](Floats a, Floats b) { return hn::Min(a, b); });
  const Floats high = reduce_each(highs, [](Floats a, Floats b) { return hn::Max(a, b); });
  return {with_first_zeros<T>(low, values, finite_rows, columns),
          with_first_zeros<T>(high, values, finite_rows, columns), finite_rows};
}

/// After adding this, only a tie or above carries into the next whole number.
constexpr float kUnderAHalf = 0x1.fffffep-2F;

/// Rounds to a whole number in 0..`most`. What is not finite gives 0.
template <bool kTiesAway>
Bits to_code(Floats x, float most) {
  const Floats clamped =
      hn::Min(hn::IfThenElseZero(hn::And(hn::Gt(x, splat(0)), hn::Lt(x, splat(INFINITY))), x), splat(most));
  // The sum has no bits below 1.
  if constexpr (!kTiesAway) return Bits::from_bits(hn::Add(clamped, splat(0x1p23F))) & 0xFF;
  return Bits::from_bits(hn::ConvertTo(hn::RebindToSigned<FloatTag>{}, hn::Add(clamped, splat(kUnderAHalf))));
}

}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
