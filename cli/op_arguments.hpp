#pragma once

#include <span>

#include "properties/ops/op.hpp"

namespace exactile::cli {

constexpr std::uintmax_t kMaxTextBytes = 64 << 20;

using Keys = std::map<std::string, std::string>;

/// From words of KEY=VALUE.
Keys keys_of(std::span<const std::string> words);

/// The case that such words name, with its tensors read from their files.
OpCase read_case(const Op& op, std::span<const std::string> words);

}  // namespace exactile::cli
