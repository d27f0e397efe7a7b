#pragma once

#include <gtest/gtest.h>

#include "properties/ops/run.hpp"

namespace exactile {

inline Tensor tensor_of(const char* format, const Shape& shape, const std::vector<Code>& codes) {
  return Tensor::of(find_format(format), shape, codes);
}

inline Tensor floats_of(const Shape& shape, std::initializer_list<float> values) {
  std::vector<Code> codes;
  for (const float value : values) codes.push_back(std::bit_cast<std::uint32_t>(value));
  return tensor_of("float32", shape, codes);
}

inline std::vector<Code> codes_of(const Tensor& tensor) {
  std::vector<Code> codes(tensor.size());
  for (std::int64_t i = 0; i < tensor.size(); ++i) codes[i] = tensor.at(i);
  return codes;
}

/// The reference's results, once the other two engines have given the same.
inline Outputs outputs_on_every_engine(const OpCase& c) {
  const Op& op = find_op(c.op);
  Outputs expected = run_reference(op, c);
  EXPECT_TRUE(run_simulator(op, c, {default_machine(op)}).outputs == expected);
  for (const SimdTarget& target : simd_targets())
    EXPECT_TRUE(run_native(op, c, {host_machine(), Planner::balanced, &target}) == expected) << target.name;
  return expected;
}

inline Tensor on_every_engine(const OpCase& c) { return outputs_on_every_engine(c).at("out"); }

}  // namespace exactile
