#pragma once

#include "properties/ops/run.hpp"

namespace exactile {

/// What reports draw of a run: a few kilobytes, whatever its size.
SimulationRecord picture_of(const SimulationReport& report, const Setting& setting);

/// The case under `published` and under `balanced`, on the op's own machine. A planner that refuses it has
/// none.
std::vector<SimulationRecord> pictures_of_both_planners(const Op& op, const OpCase& c);

}  // namespace exactile
