#pragma once

#include <string>
#include <vector>

#include "proofs/prove.hpp"

namespace exactile::proofs {

/// A proof about a planner that ships.
struct PlannerProof {
  std::string name;  // OP/PLANNER, and perhaps a part
  std::string description;
  Proof proof;
  std::vector<std::string> known_flaws;  // claims that a `published` planner is known to break
};

std::vector<PlannerProof> mapping_proofs();
std::vector<PlannerProof> decompress_proofs();
std::vector<PlannerProof> broadcast_proofs();
std::vector<PlannerProof> scatter_proofs();
std::vector<PlannerProof> block_proofs();

}  // namespace exactile::proofs
