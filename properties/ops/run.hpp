#pragma once

#include "core/result.hpp"
#include "properties/ops/op.hpp"

namespace exactile {

/// How a kernel is run.
struct Setting {
  Machine machine;
  Planner planner = Planner::balanced;
  const SimdTarget* target = &best_simd_target();
};

struct Simulation {
  Outputs outputs;
  SimulationReport report;
};

/// The machine that an op is simulated on unless another is named.
Machine default_machine(const Op& op);
// These throw an InputError if the op has no such planner, or does not run on such a machine.
void require_planner(const Op& op, Planner planner);
void require_family(const Op& op, const Machine& machine);

/// On outputs that the caller has prepared; without a monitor, natively.
void run_kernel(const Op& op, const OpCase& c, const Setting& setting, Outputs& outputs,
                Monitor* monitor = nullptr);

Outputs run_reference(const Op& op, const OpCase& c);
Outputs run_native(const Op& op, const OpCase& c, const Setting& setting);
Simulation run_simulator(const Op& op, const OpCase& c, const Setting& setting, bool record_trace = false);

/// The first element that differs in any bit.
std::optional<Finding> compare_outputs(const Outputs& expected, const Outputs& actual,
                                       const std::string& engine);

/// A finding for each kind of fault, and the estimates as details.
Result result_of(const SimulationReport& report, const Op& op, const Setting& setting);

}  // namespace exactile
