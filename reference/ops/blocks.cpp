#include <algorithm>

#include "reference/arithmetic.hpp"
#include "reference/convert.hpp"
#include "reference/decode.hpp"
#include "reference/ops/blocks.hpp"
#include "reference/round.hpp"

namespace exactile::reference {
namespace {

using Index = std::int64_t;

const Floats& f32() {
  static const Floats floats("float32");
  return floats;
}

Code code_at(const TensorView& tensor, Index index) {
  return load_code(tensor.data, index, tensor.format.bytes()) & tensor.format.mask();
}

Code value_at(const Floats& floats, const TensorView& tensor, Index index) {
  return floats.from(tensor.format, code_at(tensor, index));
}

/// Each block's largest magnitude in float32. Codes are in the order of their magnitudes, and NaN is last.
std::vector<Code> block_maxima(const Blocked& op) {
  std::vector<Code> maxima(op.blocking.scales());
  for (Index i = 0; i < op.blocking.elements(); ++i) {
    Code& most = maxima[op.blocking.scale_of(i)];
    most = std::max(most, value_at(f32(), op.x, i) & f32().format().magnitude_mask());
  }
  return maxima;
}

constexpr int kE8M0Bias = 127;
constexpr Code kE8M0Nan = 0xFF;

/// For a finite `amax`, and before clamping.
int scale_exponent(const MxElement& element, ScaleRule rule, Code amax) {
  if (rule == ScaleRule::rceil) {
    const Code largest = f32().divide(f32().from(element.format, element.format.largest_code()),
                                      f32().from_integer(1U << element.fraction_bits));
    amax = f32().multiply(amax, f32().divide(f32().from_integer(1), largest));
  }
  const Exact<Fixed> x = decode<Fixed>(f32().format(), amax);
  if (x.is_zero()) return -kE8M0Bias;
  const int length = bit_length(x.significand);
  const int ceiling = x.binade() + (x.significand == Fixed{1} << (length - 1) ? 0 : 1);
  if (rule == ScaleRule::rceil) return ceiling;
  if (rule == ScaleRule::ceil) return ceiling - element.max_exponent;
  // Rounding with ties up reaches the next binade just if the bits kept and the one after are all set.
  const int kept = element.precision_bits + 2;
  const bool carries = rule == ScaleRule::even && (x.significand << kept) >> length == low_bits(kept);
  return x.binade() + (carries ? 1 : 0) - element.max_exponent;
}

Code tensor_scale_of(const std::vector<Code>& maxima) {
  const Code amax = maxima.empty() ? 0 : std::ranges::max(maxima);
  if (!f32().is_finite(amax)) refuse_tensor_scale();
  const Code scale = f32().divide(amax, f32().from_integer(Code{448} * 6));
  return f32().is_zero(scale) ? f32().from_integer(1) : scale;
}

/// The nearest whole number, in float32. Past 2^31 any would saturate alike.
Code whole(Code x) {
  static const Cast to_integer = default_cast(f32().format(), find_format("int32"));
  return f32().format().is_nan(x) ? x : f32().from(to_integer.to, convert(to_integer, x).code);
}

}  // namespace

void mx_quantize(const MxQuantize& op, const BlockOutputs& out) {
  const MxElement& element = element_of(op.format);
  const std::vector<Code> maxima = block_maxima(op);
  for (Index k = 0; k < std::ssize(maxima); ++k) {
    store_code(
        out.scales, k, 1,
        f32().is_finite(maxima[k])
            ? std::clamp(scale_exponent(element, op.rule, maxima[k]), -kE8M0Bias, kE8M0Bias) + kE8M0Bias
            : kE8M0Nan);
  }
  for (Index i = 0; i < op.blocking.elements(); ++i) {
    const Code scale = load_code(out.scales, op.blocking.scale_of(i), 1);
    Exact<Fixed> x = decode<Fixed>(op.x.format, code_at(op.x, i));
    x.exponent += element.fraction_bits - (static_cast<int>(scale) - kE8M0Bias);
    store_code(out.elements, i, 1,
               scale == kE8M0Nan ? 0 : round(x, element.format, op.to_element.policy).code);
  }
}

void nvfp4_quantize(const Nvfp4Quantize& op, const BlockOutputs& out) {
  constexpr Code kLeastScale = 0x3C800000;  // 2^-6
  const Cast to_scale = default_cast(f32().format(), find_format("float8_e4m3fn"), true);
  const std::vector<Code> maxima = block_maxima(op);
  const Code g = op.finds_tensor_scale ? tensor_scale_of(maxima) : given_tensor_scale(op);
  store_code(out.tensor_scale, 0, 4, g);

  std::vector<Code> factors(maxima.size());
  for (Index k = 0; k < std::ssize(maxima); ++k) {
    const Code wanted = f32().divide(f32().divide(maxima[k], f32().from_integer(6)), g);
    const Code b = convert(to_scale, std::max(wanted, kLeastScale)).code;
    store_code(out.scales, k, 1, b);
    factors[k] = f32().divide(f32().divide(f32().from_integer(1), g), f32().from(to_scale.to, b));
  }
  for (Index i = 0; i < op.blocking.elements(); ++i) {
    const Code scaled = f32().multiply(value_at(f32(), op.x, i), factors[op.blocking.scale_of(i)]);
    store_code(out.elements, i, 1, convert(op.to_element, scaled).code);
  }
}

void quantize_linear(const QuantizeLinear& op, std::byte* out, int quotient_error) {
  const Floats floats(op.precision.name, Arithmetic::ieee, quotient_error);
  const Format& to = op.to_element.to;
  for (Index i = 0; i < op.blocking.elements(); ++i) {
    const Index k = op.blocking.scale_of(i);
    Code y =
        f32().from(op.precision, floats.divide(value_at(floats, op.x, i), value_at(floats, op.scale, k)));
    if (op.zero_point) y = f32().add(to.is_integer() ? whole(y) : y, value_at(f32(), *op.zero_point, k));
    store_code(out, i, to.bytes(), convert(op.to_element, y).code);
  }
}

void dequantize(const BlockDequantize& op, std::byte* out) {
  const Floats floats(op.to.name);
  for (Index i = 0; i < op.blocking.elements(); ++i) {
    const Index k = op.blocking.scale_of(i);
    Code x = value_at(f32(), op.x, i);
    Code scale = value_at(f32(), op.scale, k);
    if (op.zero_point) x = f32().subtract(x, value_at(f32(), *op.zero_point, k));
    if (op.tensor_scale) scale = f32().multiply(scale, code_at(*op.tensor_scale, 0));
    store_code(out, i, op.to.bytes(), floats.from(f32().format(), f32().multiply(x, scale)));
  }
}

}  // namespace exactile::reference
