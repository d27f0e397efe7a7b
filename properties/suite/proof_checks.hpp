#pragma once

#include <nlohmann/json_fwd.hpp>

#include "proofs/planner_proofs.hpp"
#include "properties/ops/run.hpp"
#include "properties/suite/check.hpp"

namespace exactile {

/// Adds an op of the caller's own with the proofs of its planner, which are named `OP/PLANNER[/PART]`. Call
/// it before anything reads the catalogue; every command and check then takes the op in.
void register_op(Op op, std::vector<proofs::PlannerProof> proofs);

/// The proofs under the op's name, and those of its shared planners.
std::vector<proofs::PlannerProof> proofs_of(const Op& op);

/// The case and the machine that a witness of one of those proofs names, if the op can make a case of it that
/// is small enough to simulate.
std::optional<std::pair<OpCase, Setting>> witness_case(const Op& op, const proofs::PlannerProof& proof,
                                                       const proofs::Witness& witness);

/// A proof as a check with id `proof/NAME`.
Check proof_check(const proofs::PlannerProof& proof);

Result replay_proof(const nlohmann::json& file);

}  // namespace exactile
