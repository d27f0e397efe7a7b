#pragma once

#include "proofs/planner_proofs.hpp"
#include "properties/fuzz/target.hpp"
#include "properties/judge/subject.hpp"
#include "properties/ops/op_judge.hpp"
#include "simulator/machine.hpp"

namespace exactile {

/// Our conversions, and each op of the catalogue with its planners and their proofs.
std::vector<FuzzTarget> built_in_targets(const std::optional<Machine>& machine = {});

/// Our conversion kernel: any pair, mode, profile, SIMD target, length and alignment.
FuzzTarget conversion_kernel_target();
/// A user's converter.
FuzzTarget conversion_target(const Conversion& conversion, const Subject& subject,
                             const Tolerance& tolerance);

/// An op's kernel on the three engines. The record must outlive the target.
FuzzTarget op_target(const Op& op, Planner planner, const std::optional<Machine>& machine = {});
/// A user's op.
FuzzTarget op_subject_target(const Op& op, const Program& program, const OpJudgeOptions& options);

/// A proof's claims on plain integers, so sizes pass 2^32 with nothing allocated. Z3 seeds it with an input
/// for each path. Where `op` can make a small case of the input, that is simulated too.
FuzzTarget plan_target(const proofs::PlannerProof& proof, const Op* op);

struct TilerLimits {
  std::int64_t least_rank = 1;
  std::int64_t most_rank = 3;
  std::int64_t max_elements = std::int64_t{1} << 40;
  std::int64_t min_extent = 0;
  std::vector<std::int64_t> element_bytes = {1, 2, 4};

  /// From `rank`, `max_elements`, `min_extent` and `element_bytes`.
  static TilerLimits of(const std::map<std::string, std::string>& keys);
};

FuzzTarget tiler_target(const Program& program, const Machine& machine, const TilerLimits& limits = {});

}  // namespace exactile
