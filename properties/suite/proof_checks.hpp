#pragma once

#include <nlohmann/json_fwd.hpp>

#include "proofs/planner_proofs.hpp"
#include "properties/suite/check.hpp"

namespace exactile {

/// A proof as a check with id `proof/NAME`.
Check proof_check(const proofs::PlannerProof& proof);

Result replay_proof(const nlohmann::json& file);

}  // namespace exactile
