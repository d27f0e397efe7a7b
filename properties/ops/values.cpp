#include "properties/ops/values.hpp"

#include <algorithm>

#include "optimized/converter.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

Code special_code(const Format& format, Random& random) {
  const Code smallest_normal = Code{1} << format.mantissa_bits;
  const std::array magnitudes = {Code{0},
                                 Code{1},
                                 random.next() % smallest_normal,
                                 smallest_normal,
                                 format.largest_code(),
                                 format.infinity_code(),
                                 format.infinity_code() + 1,
                                 format.nan_code()};
  return magnitudes.at(random.next() % magnitudes.size()) | (random.next() & format.sign_bit());
}

/// Exact in float32, so that it does not depend on the host.
float plain_value(Spread spread, Random& random) {
  if (spread == Spread::ties) return static_cast<float>(random.between(-64, 64)) / 4;
  const std::uint64_t bits = random.next();
  const auto sum_of_three = static_cast<std::int32_t>((bits & low_bits(21)) + (bits >> 21 & low_bits(21)) +
                                                      (bits >> 42 & low_bits(21)));
  return static_cast<float>(sum_of_three - (3 << 20)) * 0x1p-20F;
}

double value_of(const Format& format, Code code) {
  static const Format wide = find_format("float64");
  return std::bit_cast<double>(reference::convert(Cast{format, wide}, code).code);
}

}  // namespace

Tensor random_floats(const Format& format, const Shape& shape, Spread spread, Random& random) {
  Tensor tensor = Tensor::zeros(format, shape);
  std::vector<float> values(tensor.size());
  for (float& value : values) value = plain_value(spread, random);
  Converter(Conversion({find_format("float32"), format}))(
      {reinterpret_cast<const std::byte*>(values.data()), tensor.bytes.data(), values.size()});
  for (std::int64_t i = 0; spread >= Spread::finite && i < tensor.size(); ++i) {
    const Code code = random.next() % 4 == 0 ? special_code(format, random) : random.next() & format.mask();
    const bool is_allowed =
        spread == Spread::anything || (code & format.magnitude_mask()) <= format.largest_code();
    if (is_allowed && random.next() % 4 != 0) tensor.set(i, code);
  }
  return tensor;
}

Tensor random_codes(const Format& format, const Shape& shape, Random& random) {
  Tensor tensor = Tensor::zeros(format, shape);
  for (std::size_t i = 0; i < tensor.bytes.size(); i += sizeof(Code)) {
    const Code bits = random.next();
    std::memcpy(&tensor.bytes[i], &bits, std::min(sizeof bits, tensor.bytes.size() - i));
  }
  for (std::int64_t i = 0; i < tensor.size() && format.bits < 8; ++i)
    tensor.set(i, tensor.at(i) & format.mask());
  return tensor;
}

double value_at(const Tensor& tensor, std::int64_t index) {
  return value_of(tensor.format, tensor.at(index));
}

double value_at(const TensorView& tensor, std::int64_t index) {
  return value_of(tensor.format, load_code(tensor.data, index, tensor.format.bytes()));
}

}  // namespace exactile
