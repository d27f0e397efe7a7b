#pragma once

#include "properties/fuzz/target.hpp"

// Faults planted in converters, ops, kernels and planners of their own, to measure what the suite catches.

namespace exactile::faults {

/// The check that should catch a fault. It is declared before the fault is first run, and never moved.
enum class Tier { default_check, exhaustive, proof, campaign };
constexpr auto names_of(Tier) { return spellings("default", "exhaustive", "proof", "campaign"); }

/// A subject, faulty or repaired, with each way of checking it. All are run in a process of their own.
struct Specimen {
  std::string name;  // twins of one name are the same, and run once
  std::function<Result(std::uint64_t seed)> default_check;
  std::function<Result(std::uint64_t seed)> exhaustive;
  std::function<Result()> proof;
  std::function<FuzzTarget()> fuzz_target;
  /// Gaussian inputs, a few round shapes, and a relative tolerance of 1e-3.
  std::function<bool()> passes_typical_test;
};

struct SeededFault {
  std::string kind;  // such as R1; a mix has two, as in R2+S1
  std::string name;
  std::string description;
  Tier tier;
  std::vector<std::string> causes;  // the diagnosis that is due; empty if any will do
  Specimen faulty;
  Specimen twin;

  std::string id() const { return "fault/" + kind + "/" + name; }
};

using SeededFaults = std::vector<SeededFault>;

void add_converter_faults(SeededFaults& faults);
void add_op_faults(SeededFaults& faults);
void add_kernel_faults(SeededFaults& faults);

/// The name of the one fault that is switched on, or none. A subject asks `planted("name")` where it would go
/// wrong.
struct Planted {
  std::string_view name;

  bool operator()(std::string_view fault) const { return name == fault; }
};

/// A row of a table of such faults.
struct NamedFault {
  const char* kind;
  const char* name;
  const char* description;
  std::vector<std::string> causes;
  Tier tier = Tier::default_check;
};

void add_named_faults(SeededFaults& faults, const std::vector<NamedFault>& rows,
                      const std::function<Specimen(Planted)>& make);

}  // namespace exactile::faults
