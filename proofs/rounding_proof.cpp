#include "proofs/rounding_proof.hpp"

#include <fmt/format.h>

#include "proofs/bit_vector.hpp"
#include "proofs/solver.hpp"

namespace exactile::proofs {
namespace {

constexpr std::array kModes = {"RNE", "RNA", "RTZ", "RTP", "RTN"};
constexpr int kWideExponentBits = 13;

/// The core's output for `input`, as 64 bits.
std::string core_term(const CoreProgram& program) {
  using Wide = lanes::BitVector<64>;
  using Half = lanes::BitVector<32>;
  const z3::expr input = lanes::context().bv_const("input", 64);
  if (program.path == CorePath::general)
    return lanes::convert<Wide>(program.recipe, input, 0).value.to_string();
  if (program.path == CorePath::narrow) return lanes::narrow<Wide>(program.recipe, input).value.to_string();
  return z3::zext(
             lanes::narrow(program.recipe, lanes::fold<Half>(input.extract(63, 32), input.extract(31, 0)))
                 .value,
             32)
      .to_string();
}

std::string bits(Code value, int width = 64) {
  return fmt::format("(_ bv{} {})", value & low_bits(width), width);
}

/// The input, exactly, in a sort wide enough for any of the three sources.
std::string wide_input(const Format& from) {
  if (!from.is_integer())
    return fmt::format("((_ to_fp {} 53) RNE ((_ to_fp 11 53) input))", kWideExponentBits);
  return fmt::format("((_ to_fp{} {} 64) RNE input)", from.is_signed ? "" : "_unsigned", kWideExponentBits);
}

/// `output` is NaN if the format has one, or else as `otherwise`.
std::string is_nan(const Format& to, const std::string& otherwise) {
  if (to.specials == Specials::nan_at_minus0) return fmt::format("(= output {})", bits(to.sign_bit()));
  return to.has_nan() ? fmt::format("(bvugt magnitude {})",
                                    bits(to.has_infinity() ? to.infinity_code() : to.largest_code()))
                      : otherwise;
}

// The input is scaled so that the target's smallest normal value lands on that of an SMT-LIB sort with the
// same precision and far more range. The two then have the same subnormals, and the sort's fields are the
// target's.
std::string float_claim(const Cast& cast) {
  const auto& [from, to, policy] = cast;
  const int exponent_bits = to.max_exponent() - to.min_exponent() < 1000 ? 11 : 12;
  const int m = to.mantissa_bits;
  const int scale = 2 - (1 << (exponent_bits - 1)) - to.min_exponent();
  const int precision = from.is_integer() ? 64 : 53;
  const std::string factor =
      fmt::format("(fp #b0 {} {})", bits(scale + (1 << (kWideExponentBits - 1)) - 1, kWideExponentBits),
                  bits(0, precision - 1));
  const auto value_of = [&](const std::string& magnitude) {
    return fmt::format("(fp #b0 ((_ extract {1} {2}) {0}) ((_ extract {3} 0) {0}))", magnitude,
                       exponent_bits + m - 1, m, m - 1);
  };
  const auto with_sign = [&](Code magnitude) {
    return fmt::format("(= output (ite (fp.isNegative x) {} {}))", bits(magnitude | to.sign_bit()),
                       bits(magnitude));
  };
  const std::string largest = with_sign(to.largest_code());
  const std::string infinity = to.has_infinity() ? with_sign(to.infinity_code()) : is_nan(to, largest);
  std::string stays_finite =
      policy.rounding == Rounding::toward_zero || policy.overflow == OnOverflow::saturate ? "true" : "false";
  if (stays_finite == "false" && policy.rounding >= Rounding::up)
    stays_finite = policy.rounding == Rounding::up ? "(fp.isNegative x)" : "(fp.isPositive x)";
  std::string on_infinity = policy.infinity == OnInfinity::saturate ? largest : infinity;
  if (policy.infinity == OnInfinity::nan) on_infinity = is_nan(to, largest);

  return fmt::format(
      "(let ((magnitude (bvand output {mask})) (rounded (fp.abs ((_ to_fp {e} {p}) {mode} (fp.mul RNE x "
      "{factor})))))\n"
      " (and (bvule output {whole}) (ite (fp.isNaN x) {nan} (ite (fp.isInfinite x) {on_infinity}\n"
      "  (ite (fp.gt rounded {top}) (ite {stays_finite} {largest} {infinity})\n"
      "   (and (= rounded {value}) (= (bvugt output {mask}) (and (fp.isNegative x) {keeps_sign}))))))))",
      fmt::arg("mask", bits(to.magnitude_mask())), fmt::arg("whole", bits(to.mask())),
      fmt::arg("e", exponent_bits), fmt::arg("p", m + 1),
      fmt::arg("mode", kModes.at(static_cast<std::size_t>(policy.rounding))), fmt::arg("factor", factor),
      fmt::arg("nan", is_nan(to, "true")), fmt::arg("on_infinity", on_infinity),
      fmt::arg("top", value_of(bits(to.largest_code()))), fmt::arg("stays_finite", stays_finite),
      fmt::arg("largest", largest), fmt::arg("infinity", infinity), fmt::arg("value", value_of("magnitude")),
      fmt::arg("keeps_sign", to.has_negative_zero() ? "true" : "(not (fp.isZero rounded))"));
}

/// The code is right if the magnitude lies in the binade that it stands for, or past it where the code is
/// clamped.
std::string scale_claim(const MxElement& element, ScaleRule rule) {
  const int max_exponent = rule == ScaleRule::rceil ? 0 : element.max_exponent;
  // 2^(code - 127 + emax + shift) as a float64, times a significand.
  const auto power = [&](int shift, Code mantissa = 0) {
    return fmt::format("(fp #b0 (bvadd ((_ extract 10 0) output) {}) {})",
                       bits(1023 - 127 + max_exponent + shift, 11), bits(mantissa, 52));
  };
  // With ties up, a binade starts half a step under its power of two.
  const Code half_a_step_under = low_bits(element.precision_bits + 1) << (51 - element.precision_bits);
  const bool rounds_up = rule == ScaleRule::ceil || rule == ScaleRule::rceil;
  const auto boundary = [&](int shift) {
    if (rounds_up) return fmt::format("(fp.gt x {})", power(shift - 1));
    return fmt::format("(fp.geq x {})",
                       rule == ScaleRule::even ? power(shift - 1, half_a_step_under) : power(shift));
  };
  return fmt::format(
      "(ite (or (fp.isNaN x) (fp.isInfinite x)) (= output {nan})\n"
      " (and (bvule output {top}) (or (= output {bottom}) {reaches}) (or (= output {top}) (not {passes}))))",
      fmt::arg("nan", bits(0xFF, 32)), fmt::arg("top", bits(0xFE, 32)), fmt::arg("bottom", bits(0, 32)),
      fmt::arg("reaches", boundary(0)), fmt::arg("passes", boundary(1)));
}

/// `script` asserts that the claim is false of some `input`.
Report prove_script(const std::string& claim, const std::string& script, const Exporter& exporter) {
  Solver solver;
  const Solution& solution = solver.solve(script, Solver::Effort::bits);
  if (exporter) exporter(standalone_script(claim, "QF_BVFP", script, solution.answer));

  Report report{
      .assumptions = {"Loads, packing, dispatch and each SIMD lane operation are tested, not proved."},
      .claims = {claim},
      .paths = 1,
      .obligations = 1,
      .queries = 1,
      .solver_steps = solver.steps()};
  if (solution.answer == Answer::unknown)
    report.unknowns.push_back(fmt::format("the solver gave up on '{}'", claim));
  if (solution.answer == Answer::sat) {
    const auto input = solution.model.find("input");
    report.refutations.push_back(
        {claim, {{"input", input == solution.model.end() ? 0 : std::stoull(input->second)}}, "", false});
  }
  return report;
}

}  // namespace

bool can_prove_rounding(const Format& from, const Format& to, Rounding rounding) {
  return from.bits == 64 && to.family == Family::floating && to.mantissa_bits >= 2 &&
         rounding <= Rounding::down;
}

Report prove_rounding(const Cast& cast, const CoreProgram& program, const Exporter& exporter) {
  const std::string claim =
      fmt::format("the rounding core's {} path equals SMT-LIB rounding", name_of(program.path));
  const std::string script = fmt::format(
      "(declare-const input (_ BitVec 64))\n(declare-const |another lane is rare| Bool)\n(define-fun output "
      "() (_ BitVec 64) {})\n(assert (not (let ((x {})) {})))\n",
      core_term(program), wide_input(cast.from), float_claim(cast));
  return prove_script(claim, script, exporter);
}

Report prove_odd_float(const Format& to, int places, const Exporter& exporter) {
  const auto odd = lanes::to_odd<lanes::BitVector<64>>(lanes::context().bv_const("input", 64), places);
  const std::string script = fmt::format(
      "(declare-const input (_ BitVec 64))\n(assert (not (= ({0} RNE ((_ to_fp 11 53) input))\n"
      " ({0} RNE ((_ to_fp 8 24) RNE ((_ to_fp 11 53) {1}))))))\n",
      fmt::format("(_ to_fp {} {})", to.bits - 1 - to.mantissa_bits, to.mantissa_bits + 1),
      odd.value.to_string());
  return prove_script("the shortcut's way through float32 rounds once", script, exporter);
}

Report prove_mx_scale(const MxElement& element, ScaleRule rule, const MxRecipe& recipe,
                      const Exporter& exporter) {
  const auto code =
      lanes::mx_scale_code<lanes::BitVector<32>>(recipe, lanes::context().bv_const("input", 32));
  const std::string script = fmt::format(
      "(declare-const input (_ BitVec 32))\n(define-fun output () (_ BitVec 32) {})\n(assert (bvsge input "
      "{}))\n"
      "(assert (not (let ((x ((_ to_fp 11 53) RNE ((_ to_fp 8 24) input)))) {})))\n",
      code.value.to_string(), bits(0, 32), scale_claim(element, rule));
  return prove_script(fmt::format("the scale's code is the one that the {} rule defines", name_of(rule)),
                      script, exporter);
}

}  // namespace exactile::proofs
