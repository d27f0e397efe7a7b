#pragma once

#include "core/names.hpp"

namespace exactile {

/// `published` reproduces upstream's arithmetic, flaws and all. `balanced` is ours.
enum class Planner { balanced, published };
constexpr auto names_of(Planner) { return spellings("balanced", "published"); }

}  // namespace exactile
