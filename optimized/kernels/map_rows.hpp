#pragma once

#include <array>
#include <optional>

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
  /// The tensor's size, if its last row is short. An input with a size and no `row_bytes` is shared: every
  /// worker sees all of it.
  std::optional<Index> bytes;

  /// Where some rows lie, counted from the start of row `origin`.
  Region region(const Slice<Index>& rows, Index origin = 0) const {
    if (row_bytes == 0) return {0, bytes.value_or(0)};
    const Index end = std::min(rows.end * row_bytes, bytes.value_or(rows.end * row_bytes));
    return {(rows.begin - origin) * row_bytes, end - rows.begin * row_bytes};
  }
};

/// Throws if the plan does not fit the machine.
template <std::size_t kInputs, std::size_t kOutputs>
RowPlan<Index> plan_for(Index rows, const std::array<Rows<const std::byte>, kInputs>& inputs,
                        const std::array<Rows<std::byte>, kOutputs>& outputs, const Machine& machine) {
  std::array<Index, kInputs + kOutputs> row_bytes{};
  for (std::size_t i = 0; i < row_bytes.size(); ++i)
    row_bytes[i] = i < kInputs ? inputs[i].row_bytes : outputs[i - kInputs].row_bytes;
  RowGrain<Index> grain = row_grain<Index>(row_bytes);
  for (const auto& input : inputs) {
    if (input.row_bytes == 0) grain.shared_bytes += round_up(input.bytes.value_or(0), kVectorAlignment);
  }
  const RowPlan<Index> plan = plan_rows(rows, grain, tile_machine(machine));
  require_tile_memory(machine, plan.tile_memory);
  return plan;
}

/// The tiled kernel for any op that works a row at a time. A worker calls `body(rows, inputs, outputs)` with
/// its rows of the whole, and a pointer to the first of them in each tensor.
template <std::size_t kInputs, std::size_t kOutputs, class Body>
void map_rows(Device& device, Index rows, Index row_elements,
              const std::array<Rows<const std::byte>, kInputs>& inputs,
              const std::array<Rows<std::byte>, kOutputs>& outputs, Body body) {
  Index bytes = 0;
  for (const auto& input : inputs) bytes += rows * input.row_bytes;
  for (const auto& output : outputs) bytes += rows * output.row_bytes;
  if (needs_no_launch(device, bytes)) {
    std::array<const std::byte*, kInputs> from{};
    std::array<std::byte*, kOutputs> to{};
    for (std::size_t i = 0; i < kInputs; ++i) from[i] = inputs[i].data;
    for (std::size_t i = 0; i < kOutputs; ++i) to[i] = outputs[i].data;
    return body(Slice<Index>{0, rows}, from, to);
  }

  const RowPlan<Index> plan = plan_for(rows, inputs, outputs, device.machine());
  const auto whole = [&](const auto& tensor) {
    return std::span(tensor.data, static_cast<std::size_t>(tensor.region({0, rows}).length));
  };
  std::array<Buffer, kInputs> global_inputs;
  std::array<Buffer, kOutputs> global_outputs;
  for (std::size_t i = 0; i < kInputs; ++i) global_inputs[i] = device.input(inputs[i].name, whole(inputs[i]));
  for (std::size_t i = 0; i < kOutputs; ++i)
    global_outputs[i] = device.output(outputs[i].name, whole(outputs[i]));
  device.took(plan.mapping.tiles > 1 ? "rows on several tiles" : "rows on one tile");
  if (rows % plan.mapping.grain != 0) device.took("a short last grain");

  launch_tiles(device, plan.mapping.tiles, [&](Tile& tile) {
    const Slice<Index> slice = plan.mapping.slice(tile.index());
    std::array<Buffer, kInputs> local_inputs;
    std::array<Buffer, kOutputs> local_outputs;
    for (std::size_t i = 0; i < kInputs; ++i)
      local_inputs[i] = tile.map_input(inputs[i].name, global_inputs[i], inputs[i].region(slice));
    for (std::size_t i = 0; i < kOutputs; ++i)
      local_outputs[i] = tile.map_output(outputs[i].name, global_outputs[i], outputs[i].region(slice));
    tile.compute_set([&](Worker& worker) {
      const Slice<Index> share = plan.worker_slice(slice.size(), worker.index());
      if (share.size() == 0) return;
      const Slice<Index> part = {slice.begin + share.begin, slice.begin + share.end};
      std::array<const std::byte*, kInputs> from{};
      std::array<std::byte*, kOutputs> to{};
      for (std::size_t i = 0; i < kInputs; ++i)
        from[i] = worker.read(local_inputs[i], inputs[i].region(part, slice.begin), kVectorAlignment);
      for (std::size_t i = 0; i < kOutputs; ++i)
        to[i] = worker.write(local_outputs[i], outputs[i].region(part, slice.begin), kVectorAlignment);
      body(part, from, to);
      worker.spend("rows", ipu_cycles::elementwise(part.size() * row_elements));
    });
  });
}

}  // namespace exactile
