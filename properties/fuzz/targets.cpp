#include "properties/fuzz/targets.hpp"

#include <set>

#include "properties/ops/agreement.hpp"
#include "properties/suite/proof_checks.hpp"

namespace exactile {

int size_class(std::int64_t size) {
  const auto magnitude = static_cast<std::uint64_t>(std::max<std::int64_t>(size, 0));
  for (const int offset : {0, 1, -1}) {
    if (std::has_single_bit(magnitude + offset))
      return 4 * static_cast<int>(std::bit_width(magnitude + offset)) + offset;
  }
  return 4 * static_cast<int>(std::bit_width(magnitude)) + 2;
}

std::vector<FuzzTarget> built_in_targets(const std::optional<Machine>& machine) {
  std::vector<FuzzTarget> targets = {conversion_kernel_target()};
  std::set<std::string> proofs_taken;
  for (const Op& op : all_ops()) {
    if (machine && !runs_on(op, *machine)) continue;
    for (const auto& [planner, paths] : op.paths) targets.push_back(op_target(op, planner, machine));
    for (const proofs::PlannerProof& proof : proofs_of(op)) {
      if (proofs_taken.insert(proof.name).second)
        targets.push_back(plan_target(proof, proof.name.starts_with(op.name + "/") ? &op : nullptr));
    }
  }
  return targets;
}

}  // namespace exactile
