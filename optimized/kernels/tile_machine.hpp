#pragma once

#include "core/error.hpp"
#include "optimized/planners/linear_mapping.hpp"
#include "simulator/device.hpp"

namespace exactile {

using Index = std::int64_t;

/// The op is valid, but too much for this machine.
struct DoesNotFit : InputError {
  using InputError::InputError;
};

inline TileMachine<Index> tile_machine(const Machine& machine) {
  // The host's tiles are views of main memory, so they have no size of their own.
  const Index memory = machine.family == MachineFamily::host ? Index{1} << 48 : machine.memory;
  return {machine.cores,        machine.workers,    memory, machine.min_bytes_per_core,
          machine.repeat_limit, machine.field_limit};
}

inline void require_tile_memory(const Machine& machine, Index bytes) {
  if (bytes <= tile_machine(machine).memory) return;
  throw DoesNotFit("the tensors do not fit {}: a tile would need {} bytes, and has {}", machine.name, bytes,
                   machine.memory);
}

/// An unchecked host maps views, so work too small to share is just a call, which saves most of its time.
inline bool needs_no_launch(const Device& device, Index bytes) {
  const Machine& machine = device.machine();
  return !device.is_checked() && machine.family == MachineFamily::host && bytes > 0 &&
         bytes < 2 * machine.min_bytes_per_core;
}

/// The bytes of a slice of items that are `item_bytes` each.
inline Region bytes_of(const Slice<Index>& slice, Index item_bytes) {
  return {slice.begin * item_bytes, slice.size() * item_bytes};
}

}  // namespace exactile
