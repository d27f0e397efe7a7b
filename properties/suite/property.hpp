#pragma once

#include <functional>

#include "core/result.hpp"
#include "properties/judge/draw.hpp"

namespace exactile {

/// Draws a case and returns what is wrong with it, if anything.
using Property = std::function<std::optional<Finding>(Draw&)>;

/// Runs it under RapidCheck, and shrinks a failure. The same seed gives the same cases.
Result check_property(const Property& property, std::uint64_t seed, int cases);

}  // namespace exactile
