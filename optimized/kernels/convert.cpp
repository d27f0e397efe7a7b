#include "optimized/kernels/convert.hpp"

#include "optimized/kernels/tile_machine.hpp"
#include "optimized/planners/convert_plan.hpp"
#include "simulator/ipu_cycles.hpp"
#include "simulator/tile.hpp"

namespace exactile {
namespace {

ElementBytes element_bytes(const Converter& converter) {
  return {converter.in_bytes(), converter.out_bytes(), converter.needs_random_bits() ? 4 : 0};
}

}  // namespace

void convert(Device& device, const Converter& converter, const Elements& elements) {
  const ElementBytes bytes = element_bytes(converter);
  const auto plan = plan_convert<Index>(static_cast<Index>(elements.count), bytes, tile_machine(device.machine()));
  require_tile_memory(device.machine(), plan.tile_memory());
  require(bytes.random == 0 || elements.count == 0 || elements.random != nullptr, "stochastic rounding needs random bits");

  const Buffer in = device.input("in", {elements.in, elements.count * bytes.in});
  const Buffer random = device.input("random", {reinterpret_cast<const std::byte*>(elements.random), elements.count * bytes.random});
  const Buffer out = device.output("out", {elements.out, elements.count * bytes.out});

  launch_tiles(device, plan.mapping.tiles, [&](Tile& tile) {
    const Slice<Index> slice = plan.mapping.slice(tile.index());
    const Buffer tile_in = tile.map_input("in", in, bytes_of(slice, bytes.in));
    const Buffer tile_random = tile.map_input("random", random, bytes_of(slice, bytes.random));
    const Buffer tile_out = tile.map_output("out", out, bytes_of(slice, bytes.out));
    tile.compute_set([&](Worker& worker) {
      const Slice<Index> part = plan.worker_slice(slice.size(), worker.index());
      const std::byte* bits = worker.read(tile_random, bytes_of(part, bytes.random), kVectorAlignment);
      converter({worker.read(tile_in, bytes_of(part, bytes.in), kVectorAlignment),
                 worker.write(tile_out, bytes_of(part, bytes.out), kVectorAlignment), static_cast<std::size_t>(part.size()),
                 bytes.random > 0 ? reinterpret_cast<const std::uint32_t*>(bits) : nullptr});
      worker.spend("convert", ipu_cycles::elementwise(part.size()));
    });
  });
}

void convert(const Converter& converter, const Elements& elements) {
  Device host(host_machine());
  convert(host, converter, elements);
}

std::int64_t convert_capacity(const Machine& machine, const Converter& converter) {
  return convert_capacity(element_bytes(converter), tile_machine(machine));
}

}  // namespace exactile
