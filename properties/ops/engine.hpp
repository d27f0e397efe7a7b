#pragma once

#include "core/names.hpp"

namespace exactile {

enum class Engine { reference, simulator, native };
constexpr auto names_of(Engine) { return spellings("reference", "simulator", "native"); }

}  // namespace exactile
