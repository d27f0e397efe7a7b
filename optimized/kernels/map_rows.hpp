#pragma once

#include <array>

#include "optimized/kernels/tile_machine.hpp"
#include "optimized/planners/row_plan.hpp"
#include "simulator/ipu_cycles.hpp"
#include "simulator/tile.hpp"

namespace exactile {

template <class Byte>
struct Rows {
  const char* name;
  Byte* data;
  Index row_bytes;
};

/// The tiled kernel for any op that works a row at a time. A worker calls `body(rows, inputs, outputs)` with
/// its rows of the whole, and a pointer to the first of them in each tensor.
template <std::size_t kInputs, std::size_t kOutputs, class Body>
void map_rows(Device& device, Index rows, Index row_elements,
              const std::array<Rows<const std::byte>, kInputs>& inputs,
              const std::array<Rows<std::byte>, kOutputs>& outputs, Body body) {
  constexpr std::size_t kTensors = kInputs + kOutputs;
  std::array<const char*, kTensors> names{};
  std::array<Index, kTensors> row_bytes{};
  for (std::size_t i = 0; i < kTensors; ++i) {
    names[i] = i < kInputs ? inputs[i].name : outputs[i - kInputs].name;
    row_bytes[i] = i < kInputs ? inputs[i].row_bytes : outputs[i - kInputs].row_bytes;
  }
  const RowPlan<Index> plan = plan_rows(rows, row_grain<Index>(row_bytes), tile_machine(device.machine()));
  require_tile_memory(device.machine(), plan.tile_memory);

  std::array<Buffer, kTensors> tensors;
  for (std::size_t i = 0; i < kTensors; ++i) {
    const auto size = static_cast<std::size_t>(rows * row_bytes[i]);
    tensors[i] = i < kInputs ? device.input(names[i], {inputs[i].data, size})
                             : device.output(names[i], {outputs[i - kInputs].data, size});
  }
  device.took(plan.mapping.tiles > 1 ? "rows on several tiles" : "rows on one tile");
  if (rows % plan.mapping.grain != 0) device.took("a short last grain");

  launch_tiles(device, plan.mapping.tiles, [&](Tile& tile) {
    const Slice<Index> slice = plan.mapping.slice(tile.index());
    std::array<Buffer, kTensors> local;
    for (std::size_t i = 0; i < kTensors; ++i) {
      const Region region = bytes_of(slice, row_bytes[i]);
      local[i] = i < kInputs ? tile.map_input(names[i], tensors[i], region)
                             : tile.map_output(names[i], tensors[i], region);
    }
    tile.compute_set([&](Worker& worker) {
      const Slice<Index> part = plan.worker_slice(slice.size(), worker.index());
      if (part.size() == 0) return;
      std::array<const std::byte*, kInputs> from{};
      std::array<std::byte*, kOutputs> to{};
      for (std::size_t i = 0; i < kInputs; ++i)
        from[i] = worker.read(local[i], bytes_of(part, row_bytes[i]), kVectorAlignment);
      for (std::size_t i = kInputs; i < kTensors; ++i)
        to[i - kInputs] = worker.write(local[i], bytes_of(part, row_bytes[i]), kVectorAlignment);
      body(Slice<Index>{slice.begin + part.begin, slice.begin + part.end}, from, to);
      worker.spend("rows", ipu_cycles::elementwise(part.size() * row_elements));
    });
  });
}

}  // namespace exactile
