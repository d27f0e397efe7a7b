#pragma once

#include "properties/faults/seeded_fault.hpp"
#include "properties/ops/op.hpp"

// Kernels on the simulator to plant faults in. Neither is the one that ships.

namespace exactile::faults {

/// quant_update_scatter on Ascend vector cores, double-buffered with flags set by hand.
void store_in_cache(Planted planted, const Launch& launch, const OpCase& c, Outputs& outputs);

/// broadcast_inner on IPU tiles. It copies the reference's results, so only its tiling can be wrong.
void copy_on_tiles(Planted planted, const Launch& launch, const OpCase& c, Outputs& outputs);

}  // namespace exactile::faults
