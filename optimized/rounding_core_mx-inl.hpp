// The MX scale rules on the rounding core's lane type, which the SIMD loops run and the proofs are about.
// Like the core it has no include guard and no namespace. Include "optimized/recipe_mx.hpp" first.

/// The E8M0 code for a float32 magnitude, in lanes of 32 bits.
template <class V>
V mx_scale_code(const MxRecipe& r, const V& magnitude) {
  constexpr std::uint64_t kLeastNormal = 1 << 23;
  constexpr std::uint64_t kInfinity = 0x7F800000;
  // E8M0's lowest binade is subnormal in float32. This gives it an exponent field of 0 and a whole mantissa.
  const V normal =
      select(less(magnitude, V(kLeastNormal)), most(magnitude + magnitude - kLeastNormal, V(0)), magnitude);
  const V code = least(most(((normal + r.addend) >> 23) - r.max_exponent, V(0)), V(0xFE));
  return select(less(magnitude, V(kInfinity)), code, V(0xFF));
}
