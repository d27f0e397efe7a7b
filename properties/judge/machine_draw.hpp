#pragma once

#include "properties/judge/draw.hpp"
#include "simulator/machine.hpp"

namespace exactile {

/// A built-in machine of the family, or more often a tiny one, on which small tensors reach every edge.
Machine draw_machine(Draw& draw, MachineFamily family);

}  // namespace exactile
