// How a shortcut writes. A writer rounds and stores what a reader gave, and `doubts` once it has got one
// wrong. Only shortcut.cpp includes this, inside a target's namespace.

/// For vectors that are the result already.
template <class T>
struct WriteAsIs {
  using Stored = T;
  explicit WriteAsIs(const Recipe& /*recipe*/) {}
  static bool doubts() { return false; }

  void operator()(const Four<Floats>& x, std::byte* out) const {
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) store<std::uint32_t>(Bits::from_bits(x[k]), out + k * Bytes8::kCount);
  }
  void operator()(const std::array<Words, 2>& x, std::byte* out) const {
    store<Half>(x[0], out);
    store<Half>(x[1], out + Bytes8::kCount);
  }
};

/// The CPU keeps a NaN's payload, so the cast must too, or the reader give none.
struct WriteHalves {
  using Stored = hwy::float16_t;
  explicit WriteHalves(const Recipe& /*recipe*/) {}
  static bool doubts() { return false; }

  void operator()(const Four<Floats>& x, std::byte* out) const {
    const hn::Rebind<Stored, FloatTag> halves;
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k)
      hn::StoreU(hn::DemoteTo(halves, x[k]), halves, reinterpret_cast<Stored*>(out) + k * kFloats);
  }
};

class WriteDoubles {
 public:
  using Stored = double;
  explicit WriteDoubles(const Recipe& /*recipe*/) {}
  bool doubts() const { return any(less(Bits(0x7F800000), highest_)); }

  /// From float32 or int32.
  template <class Vector>
  void operator()(const Four<Vector>& x, std::byte* out) {
    auto* to = reinterpret_cast<double*>(out);
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k, to += kFloats) {
      const auto both = watched(x[k]);
      const hn::Half<hn::DFromV<std::remove_const_t<decltype(both)>>> part;
      hn::StoreU(hn::PromoteTo(DoubleTag{}, hn::LowerHalf(part, both)), DoubleTag{}, to);
      hn::StoreU(hn::PromoteTo(DoubleTag{}, hn::UpperHalf(part, both)), DoubleTag{}, to + kFloats / 2);
    }
  }

 private:
  static hn::Vec<hn::ScalableTag<std::int32_t>> watched(Bits whole) { return whole.as_signed(); }
  Floats watched(Floats x) {
    highest_ = most(highest_, Bits::from_bits(hn::Abs(x)));
    return x;
  }

  Bits highest_ = 0;
};

/// To nearest even. If `kIsExact`, every value is a bfloat16 already.
template <bool kIsExact>
class WriteBfloats {
 public:
  using Stored = Half;
  explicit WriteBfloats(const Recipe& /*recipe*/) {}
  bool doubts() const { return any(less(Words(0x7F7F), highest_)); }

  void operator()(const Four<Floats>& x, std::byte* out) {
    store<Half>(rounded(x[0], x[1]), out);
    store<Half>(rounded(x[2], x[3]), out + Bytes8::kCount);
  }

 private:
  Words rounded(Floats a, Floats b) {
    const auto [high, low] = halves_of(Words::from_bits(a), Words::from_bits(b));
    if constexpr (kIsExact) return unpacked_order<kPieces<Half>>(high);
    highest_ = most(highest_, high & 0x7FFF);
    // The top bit of the mean is the carry out of low + 0x7FFF + the rank's last bit.
    const Words carry = Words(hn::AverageRound(low.raw, ((high & 1) | 0x7FFE).raw)) >> 15;
    return unpacked_order<kPieces<Half>>(high + carry);
  }

  Words highest_ = 0;
};

/// To E8M0 with ties away, short of both ends of its range.
class WriteExponents {
 public:
  using Stored = std::uint8_t;
  explicit WriteExponents(const Recipe& /*recipe*/) {}
  bool doubts() const { return any(above(highest_, Bytes8(0xFB))); }

  void operator()(const Four<Floats>& x, std::byte* out) {
    const Bytes8 codes = unpacked_order<4>(
        pack_bytes<Stored>(array_of<4>([&](int k) { return (Bits::from_bits(x[k]) + (1 << 22)) >> 23; })));
    highest_ = hn::Max(highest_.raw, (codes - 2).raw);
    store<Stored>(codes, out);
  }

 private:
  Bytes8 highest_ = 0;
};

/// By way of int32, to nearest even or toward zero.
template <class T>
class WriteIntegers {
 public:
  using Stored = T;
  explicit WriteIntegers(const Recipe& recipe)
      : to_(recipe.to), truncates_(recipe.rounding == Rounding::toward_zero) {}
  bool doubts() const { return any(lowest_ == kNoInt32); }

  template <class Vector>
  void operator()(const Four<Vector>& x, std::byte* out) {
    const Four<Bits> v = truncates_ ? array_of<4>([&](int k) { return to_int32<true>(x[k]); })
                                    : array_of<4>([&](int k) { return to_int32<false>(x[k]); });
    lowest_ = least(lowest_, least(least(v[0], v[1]), least(v[2], v[3])));
    (*this)(v, out);
  }
  void operator()(const Four<Bits>& v, std::byte* out) {
    to_.sign != 0 ? saturate<hwy::MakeSigned<T>>(v, out) : saturate<T>(v, out);
  }

 private:
  template <class Number>
  void saturate(const Four<Bits>& v, std::byte* out) const {
    if constexpr (sizeof(T) == 1) {
      store<T>(ByteIntegers(to_.mask, to_.sign).saturated(v), out);
    } else if constexpr (sizeof(T) == 2) {
      store<T>(unpacked_order<2>(pack<Number>(v[0], v[1])), out);
      store<T>(unpacked_order<2>(pack<Number>(v[2], v[3])), out + Bytes8::kCount);
    } else {
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k)
        store_long(std::is_signed_v<Number> ? v[k] : most(v[k], Bits(0)), out + k * kFloats * sizeof(T));
    }
  }

  static void store_long(Bits v, std::byte* out) {
    if constexpr (sizeof(T) == 4) {
      store<T>(v, out);
    } else {
      const hn::ScalableTag<std::int64_t> wide;
      const hn::Rebind<std::int32_t, decltype(wide)> part;
      store<T>(Quads::from_bits(hn::PromoteTo(wide, hn::LowerHalf(part, v.as_signed()))), out);
      store<T>(Quads::from_bits(hn::PromoteTo(wide, hn::UpperHalf(part, v.as_signed()))),
               out + Bytes8::kCount);
    }
  }

  Recipe::Target to_;
  bool truncates_;
  Bits lowest_ = 0;
};
