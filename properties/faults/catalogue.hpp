#pragma once

#include "properties/faults/seeded_fault.hpp"

namespace exactile::faults {

const SeededFaults& all_seeded_faults();

struct MeasureOptions {
  std::uint64_t seed = 1;
  bool compares_steering = false;
  std::function<void(double, const std::string&)> progress;
};

/// A result for each fault that the patterns select, or for all. It passes if the fault is caught in its tier
/// with the diagnosis that is due, and its twin passes. A pattern is a tier, or a glob over kinds, names or
/// ids.
std::vector<Result> measure_suite(const std::vector<std::string>& patterns, const MeasureOptions& options);

/// The same for one fault and its twin.
Result measure(const SeededFault& fault, std::uint64_t seed);

}  // namespace exactile::faults
