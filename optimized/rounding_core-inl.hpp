// The rounding core: every optimized conversion is these templates, on a lane type V.
//
// It has no include guard and no namespace, because Highway compiles code for a CPU target by including it
// inside that target's namespace. Include "optimized/recipe.hpp" first.
//
// V is kBits unsigned bits, made implicitly from a constant. The SIMD loops supply vectors and the proofs
// supply solver bit-vectors. It has + - & | ^, shifts that give zero from kBits up, ==, and these functions:
//   less(a, b), least(a, b), most(a, b)    signed
//   above(a, b)                            unsigned a > b
//   select(mask, a, b), ones(mask)         masks have & | !
//   is_nonzero(a), leading_zeros(a)        the first gives 0 or 1
//   lookup(table, index)                   in sixteen bytes
//   split(a, places)                       a >> places and a << (kBits - places), for 0 < places < kBits
//   nearest(a, places, more)               a / 2^(places + more) with halves rounded up, for 0 <= a, a
//   constant
//                                          0 < places < kBits, and 0 <= more < 256 in lanes of 16 bits
//   parity(a, places, more)                bit (places + more) of a, with the same limits but for a's
//   excess(a, b)                           a - b, or zero if that is negative, for 0 <= a and 0 <= b
//   if_any(mask, usual, rare)              rare() if the mask holds in any lane; usual must equal it
//                                          otherwise
// Branches read only the recipe, so they go the same way in every lane.
//
// A magnitude's *rank* is its position among the target's magnitudes, in ascending order.

/// A magnitude lies `fraction / 2^kBits` of the way from `rank` to the next.
template <class V>
struct Position {
  V rank;
  V fraction;
};

/// significand · 2^(exponent - kBits + 1), with the significand's top bit set unless it is zero.
template <class V>
struct Magnitude {
  V significand;
  V exponent;
};

template <class V>
V by_sign(const typename V::Mask& negative, const BySign& values) {
  return select(negative, V(values[1]), V(values[0]));
}

template <class V>
V::Mask takes_upper(const Recipe& r, const Position<V>& position, const typename V::Mask& negative) {
  // Flipping the top bits makes the comparison signed, which is the one that SSE and AVX2 have.
  constexpr std::uint64_t kTop = std::uint64_t{1} << (V::kBits - 1);
  const BySign flipped = {r.threshold[0] ^ kTop, r.threshold[1] ^ kTop};
  const V threshold = flipped[0] == flipped[1] ? V(flipped[0]) : by_sign<V>(negative, flipped);
  return less(threshold - (position.rank & r.parity), position.fraction ^ kTop);
}

/// Gives a floating-point magnitude its sign, which is the target's top bit of `signs`.
template <class V>
V signed_code(const Recipe& r, const V& magnitude, const V& signs) {
  const V code = magnitude | (signs & r.to.sign);
  return r.to.drops_zero_sign ? select(magnitude == 0, V(0), code) : code;
}

template <class V>
V flushed(const V& magnitude, std::uint64_t below) {
  return below == 0 ? magnitude : select(less(magnitude, V(below)), V(0), magnitude);
}

template <class V>
V nan_code(const Recipe& r, const V& magnitude, const typename V::Mask& negative) {
  V code = by_sign<V>(negative, r.on_nan);
  if (!r.keeps_payload) return code;
  const V mantissa = magnitude & low_bits(r.from.mantissa_bits);
  const int extra = r.to.mantissa_bits - r.from.mantissa_bits;
  const V payload = extra >= 0 ? mantissa << extra : mantissa >> -extra;
  return r.on_empty_payload == 0 ? code | payload
                                 : select(payload == 0, V(r.on_empty_payload), code | payload);
}

template <class V>
V chosen_rank(const Recipe& r, const Position<V>& position, const typename V::Mask& negative) {
  return position.rank - ones(takes_upper(r, position, negative));
}

template <class V>
V random_rank(const Recipe& r, const Position<V>& position, const V& random) {
  return position.rank -
         ones(above(position.fraction, (random << (V::kBits - r.random_bits)) ^ ~std::uint64_t{0}));
}

/// A significand with `places` bits past the rank, however many those are.
template <class V>
Position<V> position_of(const V& significand, const V& places) {
  return {significand >> places, significand << (V(V::kBits) - places) | significand >> (places - V::kBits)};
}

/// Encodes a rank that neither overflows nor came from an infinity or a NaN.
template <class V>
V plain_code(const Recipe& r, const V& rank, const V& signs) {
  return signed_code<V>(r, flushed(rank, r.to.flush_below), signs);
}

/// Encodes a rounded rank in a floating-point target, for an IEEE-like source that fills the lane.
template <class V>
V finish_narrowing(const Recipe& r, const V& rank, const V& input) {
  const auto negative = less(input, V(0));
  const V code = plain_code<V>(r, rank, input >> (V::kBits - r.to.bits));
  return if_any(above(rank, V(r.largest_plain_rank)), code, [&] {
    const V magnitude = input & r.from.magnitude_mask;
    const V finite = select(above(rank, V(r.to.largest_rank[0])), by_sign<V>(negative, r.on_overflow), code);
    const V infinite = V(r.from.infinite_magnitude);
    return select(less(infinite, magnitude), nan_code(r, magnitude, negative),
                  select(magnitude == infinite, by_sign<V>(negative, r.on_infinity), finite));
  });
}

/// The short way: less an offset, the source's magnitude is the target's rank with extra bits, and each
/// binade below the target's normal range has one more. `round(long_rank, extra bits)` gives the rank.
template <class V, class Round>
V rank_by(const Recipe& r, const V& input, Round round) {
  const int mantissa_bits = r.from.mantissa_bits;
  const V magnitude = flushed(input & r.from.magnitude_mask, r.from.flush_below);
  const V field = least(most(magnitude >> mantissa_bits, V(1)), V(r.target_lowest_field));
  const V long_rank = magnitude + (std::uint64_t{1} << mantissa_bits) - (field << mantissa_bits);
  return round(long_rank, V(r.target_lowest_field + mantissa_bits - r.to.mantissa_bits) - field);
}

/// The same in fewer steps, for ties to even. The source's subnormals all round to zero, or line up with the
/// target's.
template <class V>
V even_rank(const Recipe& r, const V& input) {
  const int mantissa_bits = r.from.mantissa_bits;
  const int places = mantissa_bits - r.to.mantissa_bits;
  const std::uint64_t lowest = r.target_lowest_field;
  const V magnitude = input & r.from.magnitude_mask;
  const V binades_below = excess(V(lowest == 1 ? 0 : lowest), magnitude >> mantissa_bits);
  // One less than the long rank rounds its ties down, so an odd rank gets the one back.
  const V under = magnitude - (((lowest - 1) << mantissa_bits) + 1) + (binades_below << mantissa_bits);
  return nearest(under + parity(under, places, binades_below), places, binades_below);
}

template <class V>
V narrowed_rank(const Recipe& r, const V& input) {
  if (r.narrows_to_even) return even_rank(r, input);
  return rank_by(r, input, [&](const V& long_rank, const V& places) {
    // From two places past the significand on, every fraction is a little above zero, and rounds alike.
    const auto [rank, fraction] = split(long_rank, least(places, V(r.from.mantissa_bits + 2)));
    return chosen_rank<V>(r, {rank, fraction}, less(input, V(0)));
  });
}

template <class V>
V narrow(const Recipe& r, const V& input) {
  return finish_narrowing<V>(r, narrowed_rank(r, input), input);
}

template <class V>
V narrow_at_random(const Recipe& r, const V& input, const V& random) {
  const V rank = rank_by(r, input, [&](const V& long_rank, const V& places) {
    return random_rank(r, position_of(long_rank, places), random);
  });
  return finish_narrowing<V>(r, rank, input);
}

/// The top half of an input, with a last bit that says whether the bottom half had any set.
template <class V>
V fold(const V& high, const V& low) {
  return high | is_nonzero(low);
}

/// Clears the last `places` bits, and sets the one above them if any was set.
template <class V>
V to_odd(const V& input, int places) {
  const std::uint64_t dropped = low_bits(places);
  return (input | ((input & dropped) + dropped)) & ~dropped;
}

/// The shortest way: the input's halves are the position.
template <class V>
V halve(const Recipe& r, const V& high, const V& low) {
  const V rank = high & r.from.magnitude_mask;
  const auto is_large = less(V(r.to.largest_rank[0] - 1), rank);
  const auto negative = less(high, V(0));
  const auto in_full = [&] {
    return finish_narrowing<V>(r, chosen_rank<V>(r, {rank, low}, negative), fold(high, low));
  };
  if (r.to.flush_below != 0 || r.to.drops_zero_sign) return in_full();
  // Short of a NaN no carry reaches the sign, so it can stay in place.
  const V code = chosen_rank<V>(r, {high, low}, negative);
  return if_any(is_large, code, [&] {
    if (!r.carries_to_infinity) return in_full();
    return select(less(V(r.from.infinite_magnitude), fold(rank, low)), (high & r.to.sign) | r.on_nan[0],
                  code);
  });
}

/// `exponent` is the weight of the significand's last bit.
template <class V>
Magnitude<V> normalised(const V& significand, const V& exponent) {
  constexpr std::int64_t kBelowEveryFormat = -8192;
  const V zeros = leading_zeros(significand);
  return {significand << zeros,
          select(significand == 0, V(kBelowEveryFormat), exponent + (V::kBits - 1) - zeros)};
}

template <class V>
Magnitude<V> unpack_hifloat8(const V& bits) {
  // By the top four of the seven bits: how many are mantissa, and the exponent field's sign bit.
  static constexpr std::array<std::uint8_t, 16> kMantissaBits = {0, 3, 3, 3, 3, 3, 3, 3,
                                                                 2, 2, 2, 2, 1, 1, 1, 1};
  static constexpr std::array<std::uint8_t, 16> kFieldSign = {0, 0, 1, 1, 2, 2, 2, 2, 4, 4, 4, 4, 8, 8, 8, 8};
  const V mantissa_bits = lookup(kMantissaBits, bits >> 3);
  const V field_sign = lookup(kFieldSign, bits >> 3);
  const V field = bits >> mantissa_bits;
  const V distance = select(field_sign == 0, V(0), field_sign | (field & (field_sign - 1)));
  const V exponent =
      select(less(bits, V(8)), bits - 23, select((field & field_sign) == 0, distance, V(0) - distance));
  const V hidden = V(1) << mantissa_bits;
  return normalised(select(bits == 0, V(0), hidden | (bits & (hidden - 1))), exponent - mantissa_bits);
}

template <class V>
Magnitude<V> unpack(const Recipe::Source& from, const V& code, const typename V::Mask& negative) {
  if (from.family == Family::integer)
    return normalised(select(negative, V(0) - code, code) & from.mask, V(0));
  const V magnitude = flushed(code & from.magnitude_mask, from.flush_below);
  if (from.family == Family::hifloat8) return unpack_hifloat8(magnitude);
  const V field = most(magnitude >> from.mantissa_bits, V(from.lowest_normal_field));
  return normalised(magnitude - ((field - 1) << from.mantissa_bits), field + from.exponent_offset);
}

template <class V>
Position<V> locate(const Recipe& r, const Magnitude<V>& x) {
  V base = 0;
  V places = V(V::kBits - 1) - x.exponent;
  if (r.to.family == Family::floating) {
    const V binades_up = x.exponent - r.to.min_exponent;
    base = (most(binades_up, V(0)) - (r.to.has_zero ? 0 : 1)) << r.to.mantissa_bits;
    places = V(V::kBits - 1 - r.to.mantissa_bits) - least(binades_up, V(0));
  } else if (r.to.family == Family::hifloat8) {
    // The mantissa narrows at exponents -15, -7, -3, 4 and 8: every fourth, once the negative ones move down
    // one.
    static constexpr std::array<std::uint8_t, 16> kMantissaBits = {0, 0, 1, 1, 2, 3, 3, 2, 1, 1};
    static constexpr std::array<std::uint8_t, 16> kRankOffset = {22, 22, 36, 36, 48, 56, 56, 76, 94, 94};
    const V exponent = least(most(x.exponent, V(kHiFloat8MinExponent)), V(15));
    const V group = (exponent + ones(less(exponent, V(0))) + 24) >> 2;
    const V mantissa_bits = lookup(kMantissaBits, group);
    base = (exponent << mantissa_bits) + lookup(kRankOffset, group);
    places = V(V::kBits - 1) - mantissa_bits + exponent - x.exponent;
  }
  // Only stochastic rounding needs more of a small fraction than that it is not zero.
  if (r.rounding != Rounding::stochastic) places = least(places, V(V::kBits + 1));
  const auto [rank, fraction] = position_of(x.significand, places);
  return {base + rank, fraction};
}

/// Ascend's hybrid rounding, outside exponents -3..3: the threshold comes from the input's own last bits.
template <class V>
V::Mask hybrid_takes_upper(const Recipe& r, const Magnitude<V>& x, const V& fraction) {
  const V mantissa = x.significand >> (V::kBits - 1 - r.from.mantissa_bits);
  const V threshold =
      r.from.mantissa_bits == 23 ? mantissa << (V::kBits - 14) : (mantissa << 1 | 1) << (V::kBits - 2);
  return (!above(threshold, fraction)) & less(V(kHiFloat8MinExponent - 2), x.exponent);
}

template <class V>
V rounded_rank(const Recipe& r, const Magnitude<V>& x, const typename V::Mask& negative, const V& random) {
  const Position<V> position = locate(r, x);
  if (r.rounding == Rounding::stochastic) return random_rank(r, position, random);
  if (r.rounding != Rounding::hybrid) return chosen_rank(r, position, negative);
  return select(above(x.exponent + 3, V(6)),
                position.rank - ones(hybrid_takes_upper(r, x, position.fraction)),
                chosen_rank(r, position, negative));
}

template <class V>
V encode(const Recipe& r, const V& rank, const typename V::Mask& negative) {
  if (r.to.family == Family::integer) return select(negative, V(0) - rank, rank) & r.to.mask;
  const V kept = flushed(rank, r.to.flush_below);
  if (r.to.family == Family::floating) return signed_code<V>(r, kept, ones(negative));
  // Eight ranks at a time; within the codes for negative exponents, the binades run backwards.
  static constexpr std::array<std::uint8_t, 16> kGroupCode = {0x00, 0x7E, 0x76, 0x5C, 0x54, 0x38, 0x30, 0x18,
                                                              0x08, 0x10, 0x20, 0x28, 0x40, 0x48, 0x60, 0x68};
  return signed_code<V>(r, lookup(kGroupCode, kept >> 3 & 15) ^ (kept & 7), ones(negative));
}

/// Any cast whose formats fit lanes of 32 or 64 bits.
template <class V>
V convert(const Recipe& r, const V& input, const V& random) {
  const V code = input & r.from.mask;
  const auto negative = !((code & r.from.sign) == 0);
  const Magnitude<V> x = unpack(r.from, code, negative);
  const V rank = rounded_rank(r, x, negative, random);

  V result = encode(r, rank, negative);
  if (!r.to.wraps) {
    const V top = r.overflows_unrounded ? x.exponent - ones(!(x.significand << 1 == 0)) : x.exponent;
    const auto overflows =
        less(V(r.to.max_exponent), top) | above(rank, by_sign<V>(negative, r.to.largest_rank));
    result = select(overflows, by_sign<V>(negative, r.on_overflow), result);
  }
  const auto without_zero = [&](V value) {
    if (r.to.has_zero) return value;
    if (r.rejects_negatives) value = select(negative, V(r.to.mask), value);
    return select(x.significand == 0, V(r.on_zero), value);
  };
  if (!r.to.has_zero) result = select(less(x.exponent, V(r.to.min_exponent)), V(r.on_underflow), result);
  if (r.from.family == Family::integer) return without_zero(result);

  const V magnitude = code & r.from.magnitude_mask;
  result = without_zero(
      select(magnitude == r.from.infinite_magnitude, by_sign<V>(negative, r.on_infinity), result));
  auto is_nan = above(magnitude, V(r.from.nan_above_magnitude));
  if (r.from.lone_nan != 0) is_nan = code == r.from.lone_nan;
  return if_any(is_nan, result, [&] { return select(is_nan, nan_code(r, magnitude, negative), result); });
}
