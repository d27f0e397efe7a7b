// How a shortcut reads. A reader turns a vector of bytes' worth of elements into vectors of float32 or int32,
// and `doubts` once it has got one wrong. Only shortcut.cpp includes this, inside a target's namespace.

template <class Vector>
using Four = std::array<Vector, 4>;

/// Loads the `k`th float32 vector's worth of elements.
template <class T>
auto load_quarter(const std::byte* in, int k) {
  return hn::LoadU(hn::Rebind<T, FloatTag>{}, reinterpret_cast<const T*>(in) + k * kFloats);
}

/// `T` is float, float16_t or bfloat16_t.
template <class T>
struct ReadFloats {
  using Stored = T;
  explicit ReadFloats(const Recipe& /*recipe*/) {}
  static bool doubts() { return false; }

  Four<Floats> operator()(const std::byte* in) const {
    return array_of<4>([=](int k) {
      if constexpr (std::is_same_v<T, float>)
        return load_quarter<T>(in, k);
      else
        return hn::PromoteTo(FloatTag{}, load_quarter<T>(in, k));
    });
  }
};

using Quads = Lanes<std::uint64_t>;
using DoubleTag = hn::ScalableTag<double>;
using DoublePair = std::array<hn::Vec<DoubleTag>, 2>;

/// Float64 as it is; or, after `to_odd` with these places, as float32.
template <int kOddPlaces = 0>
struct ReadDoubles {
  using Stored = double;
  explicit ReadDoubles(const Recipe& /*recipe*/) {}
  static bool doubts() { return false; }

  auto operator()(const std::byte* in) const {
    const auto at = [=](int k) {
      return odd(load<std::uint64_t, std::uint64_t>(in + k * Bytes8::kCount)).template as<double>();
    };
    return array_of<4>([&](int k) {
      const hn::Half<FloatTag> part;
      if constexpr (kOddPlaces == 0)
        return DoublePair{at(2 * k), at(2 * k + 1)};
      else
        return hn::Combine(FloatTag{}, hn::DemoteTo(part, at(2 * k + 1)), hn::DemoteTo(part, at(2 * k)));
    });
  }

 private:
  static Quads odd(Quads bits) {
    if constexpr (kOddPlaces == 31) {
      // The low half becomes its top bit or zero, in two instructions.
      const auto flag = hn::Min(bits.as<std::uint32_t>(), Quads(0xFFFFFFFF00000001).as<std::uint32_t>());
      return Quads::from_bits(hn::Shl(flag, Quads(31).as<std::uint32_t>()));
    }
    return kOddPlaces == 0 ? bits : to_odd(bits, kOddPlaces);
  }
};

/// Integers of 8 or 16 bits, as int32.
template <class T>
struct ReadShortIntegers {
  using Stored = T;
  explicit ReadShortIntegers(const Recipe& /*recipe*/) {}
  static bool doubts() { return false; }

  Four<Bits> operator()(const std::byte* in) const {
    return array_of<4>([=](int k) {
      return Bits::from_bits(hn::PromoteTo(hn::ScalableTag<std::int32_t>{}, load_quarter<T>(in, k)));
    });
  }
};

/// Integers of 32 or 64 bits and of either sign, as int32, if their values fit `kBits` bits.
template <class T, int kBits>
class ReadLongIntegers {
 public:
  using Stored = T;
  explicit ReadLongIntegers(const Recipe& recipe)
      : bias_(recipe.from.sign != 0 ? Code{1} << (kBits - 1) : 0) {}
  bool doubts() const { return any(!(seen_ >> kBits == 0)); }

  Four<Bits> operator()(const std::byte* in) {
    const auto vector = [&](std::size_t k) {
      const Lanes<T> codes = load<T, T>(in + k * Bytes8::kCount);
      seen_ = seen_ | (codes + bias_);
      return codes;
    };
    return array_of<4>([&](int k) { return packed<std::uint32_t>(vector, k * sizeof(T) / 4); });
  }

 private:
  Lanes<T> bias_;
  Lanes<T> seen_ = 0;
};

template <class IntegerReader>
struct AsFloats : IntegerReader {
  using IntegerReader::IntegerReader;

  Four<Floats> operator()(const std::byte* in) {
    const Four<Bits> whole = IntegerReader::operator()(in);
    return array_of<4>([&](int k) { return to_floats(whole[k]); });
  }
};

#if HWY_TARGET <= HWY_AVX3
/// Any integer of 64 bits, rounded to float32.
class ReadRoundedQuads {
 public:
  using Stored = std::uint64_t;
  explicit ReadRoundedQuads(const Recipe& recipe) : is_signed_(recipe.from.sign != 0) {}
  static bool doubts() { return false; }

  Four<Floats> operator()(const std::byte* in) const {
    const auto rounded = [&](int k) {
      const __m512i codes = load<Stored, Stored>(in + k * Bytes8::kCount).raw.raw;
      return hn::Vec<hn::Half<FloatTag>>{is_signed_ ? _mm512_cvtepi64_ps(codes) : _mm512_cvtepu64_ps(codes)};
    };
    return array_of<4>([&](int k) { return hn::Combine(FloatTag{}, rounded(2 * k + 1), rounded(2 * k)); });
  }

 private:
  bool is_signed_;
};
#else
using ReadRoundedQuads = AsFloats<ReadLongIntegers<std::uint64_t, 31>>;
#endif

/// E8M0's code is float32's exponent field, but at both ends.
class ReadExponents {
 public:
  using Stored = std::uint8_t;
  explicit ReadExponents(const Recipe& /*recipe*/) {}
  bool doubts() const { return any(above(highest_, Bytes8(0xFD))); }

  Four<Floats> operator()(const std::byte* in) {
    highest_ = hn::Max(highest_.raw, (load<Stored, Stored>(in) - 1).raw);
    return array_of<4>(
        [=](int k) { return (load<std::uint32_t, Stored>(in + k * kFloats) << 23).as<float>(); });
  }

 private:
  Bytes8 highest_ = 0;
};

/// Watches a one-byte float for codes that are not finite, or whose exponent field is not in a float16.
class MinifloatWatch {
 public:
  using Stored = std::uint8_t;
  explicit MinifloatWatch(const Recipe& recipe) : from_(recipe.from) {}

  bool doubts() const {
    const Code largest = std::min({from_.nan_above_magnitude, from_.infinite_magnitude - 1,
                                   (Code{31} << from_.mantissa_bits) - 1, from_.magnitude_mask});
    return any(above(highest_, Bytes8(largest)) | (nearest_nan_ == 0));
  }

 protected:
  const Recipe::Source& from() const { return from_; }

  Bytes8 magnitudes(Bytes8 codes) {
    const Bytes8 magnitude = codes & from_.magnitude_mask;
    highest_ = hn::Max(highest_.raw, magnitude.raw);
    if (from_.lone_nan != 0)
      nearest_nan_ = hn::Min(nearest_nan_.raw, ((codes ^ from_.lone_nan) & from_.mask).raw);
    return magnitude;
  }

 private:
  Recipe::Source from_;
  Bytes8 highest_ = 0;
  Bytes8 nearest_nan_ = 1;
};

/// Moves each code's fields into a float16, which the CPU widens, and then corrects the bias. E5M2 is
/// `kIsTopByte` of a float16, and needs neither.
template <bool kIsTopByte>
class ReadMinifloats : public MinifloatWatch {
 public:
  explicit ReadMinifloats(const Recipe& recipe) : MinifloatWatch(recipe), fields_(recipe.from) {}

  Four<Floats> operator()(const std::byte* in) {
    magnitudes(load<Stored, Stored>(in));
    return array_of<4>([&](int k) {
      const Halves codes = hn::PromoteTo(HalfTag{}, load_quarter<Stored>(in, k));
      return kIsTopByte ? widen(hn::ShiftLeft<8>(codes))
                        : hn::Mul(widen(fields_.as_halves(codes)), splat(fields_.rebias));
    });
  }

 private:
  MinifloatFields fields_;
};

/// E5M2 as float16.
struct ReadTopBytes : MinifloatWatch {
  using MinifloatWatch::MinifloatWatch;

  std::array<Words, 2> operator()(const std::byte* in) {
    magnitudes(load<Stored, Stored>(in));
    return {load<Half, Stored>(in) << 8, load<Half, Stored>(in + Words::kCount) << 8};
  }
};

/// As float16, for a format with three mantissa bits whose values are all normal there. The result's exponent
/// and mantissa then fit a byte.
class ReadAsHalves : public MinifloatWatch {
 public:
  explicit ReadAsHalves(const Recipe& recipe)
      : MinifloatWatch(recipe),
        bias_(static_cast<std::uint8_t>((recipe.from.exponent_offset + 3 + 15) << 3)) {
    corrections_[0] = -bias_;
  }

  std::array<Words, 2> operator()(const std::byte* in) {
    const Bytes8 codes = interleaving_order(load<Stored, Stored>(in));
    const Bytes8 magnitude = magnitudes(codes);
    const Bytes8 index = hn::SaturatedAdd(magnitude.raw, Bytes8(0x70).raw);
    const auto fields = (magnitude + bias_ + lookup_bytes(corrections_, index)).raw;
    const auto signs = (Words(codes.as<Half>()) >> std::countr_zero(from().sign)).as<Stored>();
    return {Words::from_bits(hn::InterleaveLower(Bytes8::Tag{}, fields, signs)) << 7,
            Words::from_bits(hn::InterleaveUpper(Bytes8::Tag{}, fields, signs)) << 7};
  }

 private:
  std::uint8_t bias_;
  // Normalised, the subnormals 1 to 7 have the fields -16, -8, -4, 0, 2, 4 and 6.
  std::array<std::uint8_t, 16> corrections_ = {0,       256 - 17, 256 - 10, 256 - 7,
                                               256 - 4, 256 - 3,  256 - 2,  256 - 1};
};
