#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/waivers.hpp"
#include "simulator/machine.hpp"

namespace exactile {

struct SuiteOptions {
  std::uint64_t seed = 1;
  bool full = false;
  bool exhaustive = false;
  std::optional<Machine> machine;  // otherwise properties draw their own, tiny ones among them
  Path export_folder;              // for the proofs' SMT-LIB scripts
  Waivers waivers;
  Shard shard;
};

/// One entry of the built-in suite.
struct Check {
  std::string id;
  std::string description;
  std::function<Result(const SuiteOptions&)> run;
  bool in_default = true;  // otherwise it takes --full, or a pattern that selects no default check
  bool sweeps =
      false;  // under --exhaustive each shard takes a part of it, where other checks go whole to one
};

using Checks = std::vector<Check>;

void add_conversion_checks(Checks& checks);
void add_conversion_laws(Checks& checks);
void add_op_checks(Checks& checks);
void add_outside_checks(Checks& checks);
void add_proof_checks(Checks& checks);

/// Turns a failure that is exactly the documented one into an expected finding. Any other outcome fails, a
/// pass included, since the documentation is then wrong.
void expect_finding(Result& result, bool is_as_documented, const std::string& documented);

}  // namespace exactile
