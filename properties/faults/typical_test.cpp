#include "properties/faults/typical_test.hpp"

#include <algorithm>
#include <cmath>

#include "properties/ops/run.hpp"
#include "properties/ops/values.hpp"
#include "reference/convert.hpp"

namespace exactile::faults {
namespace {

constexpr double kTolerance = 1e-3;

bool all_close(const Tensor& expected, const Tensor& actual) {
  for (std::int64_t i = 0; i < expected.size(); ++i) {
    if (expected.at(i) != actual.at(i) && !(std::abs(value_at(actual, i) - value_at(expected, i)) <=
                                            kTolerance * std::abs(value_at(expected, i))))
      return false;
  }
  return true;
}

/// Stochastic results cannot be compared one by one.
bool means_are_close(const Tensor& input, const Tensor& actual) {
  double error = 0;
  double size = 0;
  for (std::int64_t i = 0; i < input.size(); ++i) {
    error += std::abs(value_at(actual, i)) - std::abs(value_at(input, i));
    size += std::abs(value_at(input, i));
  }
  return std::abs(error) <= kTolerance * size;
}

Tensor gaussian(const char* format, const Shape& shape, Random& random) {
  return random_floats(find_format(format), shape, Spread::bell, random);
}

std::vector<OpCase> typical_cases(const Op& op) {
  Random random(1);
  std::vector<OpCase> cases;
  for (const std::int64_t size : {64, 128}) {
    OpCase& c = cases.emplace_back(OpCase{op.name});
    if (op.name == "decompress_int4") {
      c.tensors = {{"packed", random_codes(find_format("int16"), {size, 8, 4}, random)},
                   {"scale", gaussian("float16", {size, 8, 1}, random)},
                   {"bias", gaussian("float16", {size, 8, 1}, random)}};
    } else if (op.name == "quant_update_scatter") {
      c.tensors = {{"var", Tensor::zeros(find_format("int8"), {2, 4, 64, size})},
                   {"indices", Tensor::of(find_format("int32"), {2}, {0, 16})},
                   {"updates", gaussian("bfloat16", {2, 4, 16, size}, random)},
                   {"scales", gaussian("bfloat16", {size}, random)},
                   {"zero_points", gaussian("bfloat16", {size}, random)}};
    } else if (op.name == "broadcast_inner") {
      c.tensors = {{"data", gaussian("float16", {64 * size}, random)},
                   {"b", gaussian("float16", {size}, random)}};
    } else {
      c.tensors = {{"x", gaussian("float32", {64, size}, random)}};
    }
  }
  return cases;
}

}  // namespace

bool passes_typical_test(const Conversion& conversion, const ConvertCall& convert) {
  constexpr std::size_t kSpare = 4096;
  Random random(1);
  for (const std::size_t size : {1024, 4096, 65536}) {
    const Shape shape = {static_cast<std::int64_t>(size)};
    const Tensor values = gaussian("float32", shape, random);
    Tensor input = Tensor::zeros(conversion.from(), shape);
    Tensor expected = Tensor::zeros(conversion.to(), shape);
    Tensor actual = expected;
    reference::convert(Conversion({values.format, input.format}),
                       {values.bytes.data(), input.bytes.data(), size});

    // As a framework's allocator gives them: aligned, and among other memory.
    Bytes memory(4 * kSpare + input.bytes.size() + actual.bytes.size());
    std::byte* in = memory.data() + 2 * kSpare - reinterpret_cast<std::uintptr_t>(memory.data()) % kSpare;
    std::byte* out = std::ranges::copy(input.bytes, in).out + kSpare;
    convert({in, out, size});
    std::copy_n(out, actual.bytes.size(), actual.bytes.begin());
    if (conversion.needs_random_bits()) {
      if (size > 4096 && !means_are_close(input, actual)) return false;
      continue;
    }
    reference::convert(conversion, {input.bytes.data(), expected.bytes.data(), size});
    if (!all_close(expected, actual)) return false;
  }
  return true;
}

bool passes_typical_test(const Op& op, const std::map<std::string, std::string>& attributes,
                         const std::function<void(const OpCase&, Outputs&)>& call) {
  return std::ranges::all_of(typical_cases(op), [&](const OpCase& typical) {
    const OpCase c = typical.with(attributes);
    const Tensor expected = run_reference(op, c).at("out");
    Outputs actual = {{"out", Tensor::zeros(expected.format, expected.shape)}};
    call(c, actual);
    return all_close(expected, actual.at("out"));
  });
}

}  // namespace exactile::faults
