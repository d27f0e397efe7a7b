#pragma once

#include "core/error.hpp"
#include "optimized/kernels/tile_machine.hpp"
#include "properties/ops/run.hpp"

// The property that every tiled op has, shared by the suite and the fuzzer.

namespace exactile {

constexpr const char* kEnginesAgree =
    "Reference, simulator and native engines give the same bits, and the simulator finds no fault.";

/// An op may refuse its data, so long as every engine does.
template <class Run>
auto unless_refused(Run run) -> std::optional<decltype(run())> {
  try {
    return run();
  } catch (const DoesNotFit&) {
    throw;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Finding> first_fault(const SimulationReport& report);

struct Agreement {
  std::optional<Finding> finding;
  std::optional<Simulation> simulation;  // empty after a finding, a refusal or a known flaw
};

/// Whether the three engines give the same bits, and the simulator finds no fault. Throws DoesNotFit.
Agreement compare_engines(const Op& op, const OpCase& c, const Setting& setting);

/// The machine with each assumed cost as it is, halved and doubled.
std::vector<Machine> cost_variants(const Machine& machine);

bool runs_on(const Op& op, const Machine& machine);

/// A SIMD target, and the user's machine if the op runs on it, or else a real or a tiny one.
Setting draw_setting(Draw& draw, const Op& op, Planner planner, const std::optional<Machine>& own);
/// The machines that it draws, as a result's subject.
std::string drawn_machines(const Op& op, const std::optional<Machine>& own);

}  // namespace exactile
