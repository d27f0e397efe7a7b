#include <cstdint>
// After <cstdint>, so that it declares the intmax_t functions.
#include <mpfr.h>

#include <cmath>

#include "core/random.hpp"
#include "core/tests/support.hpp"
#include "reference/convert.hpp"

// MPFR does all the rounding here, subnormals and overflow included.

namespace exactile {
namespace {

class Real {
 public:
  explicit Real(mpfr_prec_t precision) { mpfr_init2(value_, precision); }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }
  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

/// Sets a 64-bit `x` to the value of a code that is not NaN.
void decode(Real& x, const Format& format, Code code) {
  const bool negative = (code & format.sign_bit()) != 0;
  const Code magnitude = code & format.magnitude_mask();
  const auto field = static_cast<int>(magnitude >> format.mantissa_bits);
  if (format.is_integer()) {
    mpfr_set_uj(x.get(), negative ? (0 - code) & format.mask() : code, MPFR_RNDN);
  } else if (format.has_infinity() && magnitude == format.infinity_code()) {
    mpfr_set_inf(x.get(), 1);
  } else {
    const Code significand =
        (magnitude & low_bits(format.mantissa_bits)) + (field > 0 ? Code{1} << format.mantissa_bits : 0);
    mpfr_set_uj_2exp(x.get(), significand,
                     std::max(field, 1) - format.bias - format.mantissa_bits + format.scale, MPFR_RNDN);
  }
  mpfr_setsign(x.get(), x.get(), negative, MPFR_RNDN);
}

void round_to_float(Real& result, Real& x, const Format& to, mpfr_rnd_t mode) {
  const int inexact = mpfr_set(result.get(), x.get(), mode);
  mpfr_set_emin(to.min_exponent() - to.mantissa_bits + 1);
  mpfr_set_emax(to.max_exponent() + 1);
  mpfr_subnormalize(result.get(), mpfr_check_range(result.get(), inexact, mode), mode);
  mpfr_set_emin(mpfr_get_emin_min());
  mpfr_set_emax(mpfr_get_emax_max());
}

Code input_near_target(const Format& from, const Format& to, Random& random) {
  Code code =
      reference::convert(default_cast(to, from), random.next() >> random.between(0, to.is_integer() ? 63 : 0))
          .code;
  if (from.is_integer()) code = random.next() >> random.between(0, 63) << random.between(0, 40);
  const Code nudge = random.next() % 2 == 0 ? Code{1} << random.between(0, from.bits - 1)
                                            : random.next() >> random.between(0, 63);
  return (code + nudge + random.between(-1, 1)) & from.mask();
}

void compare_with_mpfr(const Format& from, const Format& to, Rounding rounding, mpfr_rnd_t mode) {
  const Conversion conversion({from, to, rounding});
  Random random(7);
  Real x(64);
  Real ours(64);
  Real largest(64);
  Real lowest(64);
  Real theirs(to.is_integer() ? 64 : to.mantissa_bits + 1);
  decode(largest, to, to.largest_code());
  decode(lowest, to, to.is_integer() ? to.sign_bit() : to.largest_code() | to.sign_bit());
  for (int i = 0; i < 20'000; ++i) {
    const Code input = input_near_target(from, to, random);
    if (from.is_nan(input)) continue;
    decode(x, from, input);
    to.is_integer() ? static_cast<void>(mpfr_rint(theirs.get(), x.get(), mode))
                    : round_to_float(theirs, x, to, mode);
    // Past the largest value MPFR speaks only for formats that have infinities, and integers saturate.
    if (to.is_integer()) mpfr_max(theirs.get(), theirs.get(), lowest.get(), MPFR_RNDN);
    if (to.is_integer()) mpfr_min(theirs.get(), theirs.get(), largest.get(), MPFR_RNDN);
    if (!to.is_integer() && !to.has_infinity() && mpfr_cmpabs(theirs.get(), largest.get()) > 0) continue;

    const Code code = reference::convert(conversion, input).code;
    decode(ours, to, code);
    const bool same_sign =
        !to.has_negative_zero() || (mpfr_signbit(ours.get()) != 0) == (mpfr_signbit(theirs.get()) != 0);
    ASSERT_TRUE(!to.is_nan(code) && mpfr_equal_p(ours.get(), theirs.get()) != 0 && same_sign)
        << conversion.id() << " of " << from.hex(input) << " gives " << to.hex(code) << ", MPFR "
        << mpfr_get_d(theirs.get(), MPFR_RNDN);
  }
}

class AgainstMpfr : public testing::TestWithParam<const char*> {};

TEST_P(AgainstMpfr, EveryRegularTargetAgreesInFourModes) {
  std::vector<Format> targets = all_formats();
  targets.insert(targets.end(), {find_format("quarter_f143@-32"), find_format("quarter_f152@31")});
  for (const Format& to : targets) {
    if (to.family == Family::hifloat8 || !to.has_zero) continue;
    compare_with_mpfr(find_format(GetParam()), to, Rounding::nearest_even, MPFR_RNDN);
    compare_with_mpfr(find_format(GetParam()), to, Rounding::toward_zero, MPFR_RNDZ);
    compare_with_mpfr(find_format(GetParam()), to, Rounding::up, MPFR_RNDU);
    compare_with_mpfr(find_format(GetParam()), to, Rounding::down, MPFR_RNDD);
  }
}

INSTANTIATE_TEST_SUITE_P(From, AgainstMpfr,
                         testing::Values("float64", "float32", "float16", "int64", "uint64"),
                         [](const auto& source) { return source.param; });

}  // namespace
}  // namespace exactile
