#pragma once

#include "core/result.hpp"
#include "core/tensor_file.hpp"
#include "properties/judge/tolerance.hpp"
#include "properties/ops/op.hpp"

namespace exactile {

/// A case whose outputs were recorded elsewhere.
struct OpDump {
  OpCase c;
  std::map<std::string, Path> outputs;
};

/// Every output of each case needs its file, or it is an InputError.
Result judge_op_dumps(const Op& op, const std::vector<OpDump>& dumps, const RawLayout& layout,
                      const Tolerance& tolerance);

}  // namespace exactile
