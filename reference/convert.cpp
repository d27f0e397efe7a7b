#include "reference/convert.hpp"

#include "reference/decode.hpp"
#include "reference/round.hpp"

namespace exactile::reference {
namespace {

/// Ascend's hybrid rounding takes its threshold from the input's own low bits: SR14 for float32, else SR2.
template <class Int>
Dither hybrid_dither(const Exact<Int>& x, const Format& from) {
  const Code normalised = static_cast<Code>(x.significand)
                          << (from.mantissa_bits + 1 - bit_length(x.significand));
  return from.bits == 32 ? Dither{normalised & low_bits(14), 14} : Dither{2 * (normalised & 1) + 1, 2};
}

Code nan_payload(const Cast& cast, Code input) {
  if (cast.from.specials != Specials::ieee) return 0;
  const Code mantissa = input & low_bits(cast.from.mantissa_bits);
  const int extra = cast.to.mantissa_bits - cast.from.mantissa_bits;
  return extra >= 0 ? mantissa << extra : mantissa >> -extra;
}

template <class Int>
Outcome apply(const Cast& cast, Code input, std::uint32_t random) {
  const auto& [from, to, policy] = cast;
  input &= from.mask();
  Exact<Int> x = decode<Int>(from, input);
  if (x.kind == Kind::nan) return nan_outcome(to, policy, x.negative, nan_payload(cast, input));
  if (policy.flushes_inputs() && is_subnormal_rank(from, input & from.magnitude_mask())) x.significand = 0;
  const Dither dither = policy.rounding == Rounding::hybrid
                            ? hybrid_dither(x, from)
                            : Dither{random & low_bits(policy.random_bits), policy.random_bits};
  return round(x, to, policy, dither);
}

template <class Int>
Outcome apply_steps(const Conversion& conversion, Code input, std::uint32_t random) {
  Outcome outcome{input};
  for (const Cast& step : conversion.steps()) {
    const Outcome next = apply<Int>(step, outcome.code, random);
    outcome = {next.code, outcome.specified && next.specified};
  }
  return outcome;
}

}  // namespace

Outcome convert(const Cast& cast, Code input, std::uint32_t random) {
  return apply<Fixed>(cast, input, random);
}

Outcome convert(const Conversion& conversion, Code input, std::uint32_t random) {
  return apply_steps<Fixed>(conversion, input, random);
}

Outcome convert_unbounded(const Conversion& conversion, Code input, std::uint32_t random) {
  return apply_steps<Unbounded>(conversion, input, random);
}

void convert(const Conversion& conversion, const Elements& elements) {
  const int in_bytes = conversion.from().bytes();
  const int out_bytes = conversion.to().bytes();
  for (std::size_t i = 0; i < elements.count; ++i) {
    const std::uint32_t random = elements.random != nullptr ? elements.random[i] : 0;
    store_code(elements.out, i, out_bytes,
               convert(conversion, load_code(elements.in, i, in_bytes), random).code);
  }
}

}  // namespace exactile::reference
