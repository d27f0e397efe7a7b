#pragma once

#include "properties/ops/op.hpp"

// The built-in records, one file for each family.

namespace exactile {

std::vector<Op> decompress_ops();
std::vector<Op> broadcast_ops();
std::vector<Op> rowwise_ops();
std::vector<Op> scatter_ops();
std::vector<Op> mx_ops();
std::vector<Op> nvfp4_ops();
std::vector<Op> linear_ops();

}  // namespace exactile
