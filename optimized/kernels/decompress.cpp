#include "optimized/kernels/ops.hpp"
#include "optimized/kernels/plans.hpp"
#include "optimized/simd/op_loops.hpp"
#include "simulator/ipu_cycles.hpp"
#include "simulator/tile.hpp"

namespace exactile {
namespace {

void admit_flaws(Device& device, const DecompressPlan<Index>& plan) {
  const Index words = plan.mapping.items;
  if (words % kBlockWords != 0)
    device.admit_flaw("its kernel has no tail, and leaves the last words undecoded");
  if (plan.output_bound(words) != 4 * words) device.admit_flaw("its slice bounds overflow 32 bits");
  for (Index tile = 0; plan.planner == Planner::published && tile < plan.mapping.tiles; ++tile) {
    if (plan.worker_slice(plan.mapping.slice(tile).size(), plan.workers - 1).size() <= plan.field_limit)
      continue;
    device.admit_flaw("a vertex's length overflows its field");
    break;
  }
}

}  // namespace

DecompressPlan<Index> plan_for(const Decompress& op, Planner planner, const Machine& machine) {
  require_six_workers(planner, machine);
  if (planner == Planner::balanced) require_whole_blocks(op);
  return plan_decompress(planner, op.words, op.words_per_group, tile_machine(machine));
}

void decompress(const Launch& launch, const Decompress& op, std::byte* out) {
  Device& device = launch.device;
  const DecompressPlan<Index> plan = plan_for(op, launch.planner, device.machine());
  require_tile_memory(device.machine(), plan.tile_memory());
  admit_flaws(device, plan);

  const auto group_bytes = static_cast<std::size_t>(2 * op.words / op.words_per_group);
  const Buffer packed = device.input("packed", {op.packed, static_cast<std::size_t>(2 * op.words)});
  const Buffer scale = device.input("scale", {op.scale, group_bytes});
  const Buffer bias = device.input("bias", {op.bias, group_bytes});
  const Buffer result = device.output("out", {out, static_cast<std::size_t>(8 * op.words)});
  device.took(op.words_per_group % kBlockWords == 0 ? "blocks within groups" : "blocks across groups");
  device.took(op.fused ? "one rounding" : "two roundings");

  launch_tiles(device, plan.mapping.tiles, [&](Tile& tile) {
    const Slice<Index> words = plan.mapping.slice(tile.index());
    const Slice<Index> groups = plan.groups(words);
    const Buffer tile_packed = tile.map_input("packed", packed, bytes_of(words, 2));
    const Buffer tile_scale = tile.map_input("scale", scale, bytes_of(groups, 2));
    const Buffer tile_bias = tile.map_input("bias", bias, bytes_of(groups, 2));
    const Buffer tile_out =
        tile.map_output("out", result, {2 * plan.output_bound(words.begin), 8 * words.size()});

    const auto vertex = [&](Worker& worker, Index begin, Index length) {
      worker.field("the vertex's length", length, plan.field_limit);
      worker.spend("decompress", ipu_cycles::decompress(length));
      const Slice<Index> part{begin, begin + plan.decoded_words(length)};
      if (part.size() == 0) return;
      const Slice<Index> touched = plan.groups({words.begin + part.begin, words.begin + part.end});
      const Region scales = bytes_of({touched.begin - groups.begin, touched.end - groups.begin}, 2);
      simd::decompress(
          launch.target,
          {part.size(), op.words_per_group, worker.read(tile_packed, bytes_of(part, 2), 8),
           worker.read(tile_scale, scales, 2), worker.read(tile_bias, scales, 2), op.arithmetic, op.fused},
          (words.begin + begin) % op.words_per_group, worker.write(tile_out, bytes_of(part, 8), 8));
    };
    tile.compute_set([&](Worker& worker) {
      const Slice<Index> share = plan.worker_slice(words.size(), worker.index());
      const Index step = plan.vertex_words(share.size());
      if (share.size() > step) device.took("several vertices on a worker");
      // A worker with no words still has its vertex.
      for (Index i = 0; i == 0 || i * step < share.size(); ++i) {
        const Slice<Index> piece = stepped(share.size(), step, i);
        vertex(worker, share.begin + piece.begin, piece.size());
      }
    });
  });
}

}  // namespace exactile
