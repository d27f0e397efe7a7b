#include "optimized/kernels/ops.hpp"
#include "optimized/kernels/plans.hpp"
#include "optimized/simd/op_loops.hpp"
#include "simulator/ipu_cycles.hpp"
#include "simulator/tile.hpp"

namespace exactile {
namespace {

struct Vectors {
  Buffer data;
  Buffer b;
  Buffer out;
};

/// Where a vertex's, or a 2D row's, elements start in data and in B.
struct Piece {
  Index data_start;
  Index b_start;
  Index slices;
  BroadcastRow row;
};

simd::BroadcastRule rule_of(const Broadcast& op) {
  return {op.format.bits == 16, op.operation, op.arithmetic};
}

class BroadcastKernel {
 public:
  BroadcastKernel(const Launch& launch, const Broadcast& op, std::byte* out)
      : launch_(launch), op_(op), rule_(rule_of(op)), bytes_(op.format.bytes()), in_place_(out == op.data) {
    const auto size = static_cast<std::size_t>(op.size * bytes_);
    tensors_.b = device().input("b", {op.b, static_cast<std::size_t>(op.b_size * bytes_)});
    tensors_.data = in_place_ ? device().in_place("data", {out, size}, {{0, op.size * bytes_}})
                              : device().input("data", {op.data, size});
    tensors_.out = in_place_ ? tensors_.data : device().output("out", {out, size});
  }

  void run_1d() const {
    const BroadcastPlan<Index> plan = plan_for(op_, in_place_, launch_.planner, device().machine());
    device().took(in_place_ ? "1D in place" : "1D");
    if (plan.block_groups > 1) device().took("a slice on several tiles");
    bool strays = false;
    for (Index tile = 0; plan.planner == Planner::published && tile < plan.tiles(); ++tile) {
      for_each_vertex(plan, tile, [&](const Piece& v) {
        for (Index worker = 0; worker < plan.workers; ++worker)
          strays = strays || plan.makes_stray_load(v.slices, v.row.blocks, worker);
      });
    }
    if (strays) device().admit_flaw("a worker with no blocks reads past the end of the data");
    launch_tiles(device(), plan.tiles(), [&](Tile& tile) {
      for_each_vertex(plan, tile.index(), [&](const Piece& vertex) { run_vertex(plan, tile, vertex); });
    });
  }

  void run_2d() const {
    const WorklistPlan<Index> plan = worklist_plan_for(op_, launch_.planner, device().machine());
    device().took(in_place_ ? "2D in place" : "2D");
    // Row r is pieces[starts[r]] up to pieces[starts[r + 1]].
    std::vector<Piece> pieces;
    std::vector<Index> starts = {0};
    Piece next{0, 0, 1};
    for (const auto& [length, blocks] : op_.worklist) {
      if (blocks > plan.row_blocks) device().took("a 2D row cut at the repeat limit");
      for (Index i = 0; i == 0 || i * plan.row_blocks < blocks; ++i) {
        next.row = {length, stepped(blocks, plan.row_blocks, i).size()};
        pieces.push_back(next);
        next.data_start += length * next.row.blocks;
      }
      next.b_start += length;
      starts.push_back(std::ssize(pieces));
    }
    launch_tiles(device(), plan.mapping.tiles, [&](Tile& tile) {
      const Slice<Index> rows = plan.mapping.slice(tile.index());
      const std::span<const Piece> own(pieces.data() + starts[rows.begin], pieces.data() + starts[rows.end]);
      Index memory = 0;
      for (const Piece& piece : own)
        memory += broadcast_memory<Index>(piece.row.length * bytes_, piece.row.blocks, in_place_);
      require_tile_memory(device().machine(), memory);
      std::vector<Vectors> vectors;
      for (const Piece& piece : own) vectors.push_back(map(tile, piece));
      tile.compute_set([&](Worker& worker) {
        const Slice<Index> share = plan.worker_rows(rows.size(), worker.index());
        const Index first = starts[rows.begin + share.begin];
        for (Index i = first; i < starts[rows.begin + share.end]; ++i) {
          if ((i - first) % plan.vertex_rows == 0)
            worker.spend("start", ipu_cycles::broadcast_2d_start(in_place_));
          worker.spend("next row", ipu_cycles::broadcast_2d_row(rule_.is_half));
          run_blocks(worker, vectors[i - starts[rows.begin]], 0, 0, pieces[i].row);
        }
      });
    });
  }

 private:
  Device& device() const { return launch_.device; }

  template <class Visit>
  void for_each_vertex(const BroadcastPlan<Index>& plan, Index tile, Visit visit) const {
    const Slice<Index> slices = plan.slices_of(tile / plan.block_groups);
    const Slice<Index> blocks = plan.blocks_of(tile % plan.block_groups);
    if (slices.size() > plan.vertex_slices || blocks.size() > plan.vertex_blocks)
      device().took("several vertices on a tile");
    for (Index slice = slices.begin; slice < slices.end; slice += plan.vertex_slices) {
      for (Index block = blocks.begin; block < blocks.end; block += plan.vertex_blocks) {
        visit({(slice * op_.row.blocks + block) * op_.row.length,
               slice * op_.row.length,
               std::min(plan.vertex_slices, slices.end - slice),
               {op_.row.length, std::min(plan.vertex_blocks, blocks.end - block)}});
      }
    }
  }

  Vectors map(Tile& tile, const Piece& piece) const {
    const Index b_bytes = piece.slices * piece.row.length * bytes_;
    const Region data{piece.data_start * bytes_, b_bytes * piece.row.blocks};
    Vectors vectors{.b = tile.map_input("b", tensors_.b, {piece.b_start * bytes_, b_bytes})};
    vectors.data = in_place_ ? tile.map_in_place("data", tensors_.data, data)
                             : tile.map_input("data", tensors_.data, data);
    vectors.out = in_place_ ? vectors.data : tile.map_output("out", tensors_.out, data);
    return vectors;
  }

  void run_vertex(const BroadcastPlan<Index>& plan, Tile& tile, const Piece& vertex) const {
    const Vectors vectors = map(tile, vertex);
    const auto [length, blocks] = vertex.row;
    if (vertex.slices > 1) device().took("several slices in a vertex");
    const auto work = [&](Worker& worker) {
      worker.field("the slice count", vertex.slices - 1, device().machine().field_limit);
      worker.field("the block count", blocks, device().machine().field_limit);
      const Slice<Index> share = plan.worker_blocks(blocks, worker.index());
      for (Index slice = 0; slice < vertex.slices; ++slice) {
        run_blocks(worker, vectors, (slice * blocks + share.begin) * length, slice * length,
                   {length, share.size()});
        if (vertex.slices > 1) worker.spend("next slice", ipu_cycles::kBroadcastSliceStep);
      }
      if (!plan.makes_stray_load(vertex.slices, blocks, worker.index())) return;
      worker.read(vectors.data, {vectors.data.size, 4}, 4);
      if (!in_place_) worker.read(vectors.out, {vectors.out.size, 4}, 4);
    };
    tile.compute_set(work, ipu_cycles::broadcast_1d_start(rule_.is_half, in_place_));
  }

  void run_blocks(Worker& worker, const Vectors& vectors, Index data_start, Index b_start,
                  const BroadcastRow& row) const {
    worker.spend("blocks", ipu_cycles::broadcast_core(rule_.is_half, row.length, row.blocks));
    if (row.blocks == 0) return;
    worker.field("the block length", row.length, device().machine().field_limit);
    worker.field("the repeat count", row.blocks - 1, device().machine().repeat_limit);
    // An even length moves two elements an access. Halves are stored in whole words either way.
    const bool is_even = row.length % 2 == 0;
    device().took(is_even ? "even length" : "odd length");
    const Index alignment = is_even && !rule_.is_half ? 8 : 4;
    const Region region{data_start * bytes_, row.length * row.blocks * bytes_};
    const std::byte* data = worker.read(vectors.data, region, alignment);
    const std::byte* b = worker.read(vectors.b, {b_start * bytes_, row.length * bytes_}, alignment);
    simd::broadcast(launch_.target, rule_, row, data, b, worker.write(vectors.out, region, alignment));
  }

  const Launch& launch_;
  const Broadcast& op_;
  simd::BroadcastRule rule_;
  Index bytes_;
  bool in_place_;
  Vectors tensors_;
};

void require_length_fits(Index length, const Machine& machine) {
  if (length > machine.field_limit)
    throw DoesNotFit("a slice of b has {} elements, and the vertex's field on {} holds at most {}", length,
                     machine.name, machine.field_limit);
}

}  // namespace

BroadcastPlan<Index> plan_for(const Broadcast& op, bool in_place, Planner planner, const Machine& machine) {
  require_six_workers(planner, machine);
  require_length_fits(op.row.length, machine);
  const auto plan = plan_broadcast<Index>(
      planner, {op.slices, op.row.blocks, op.row.length, op.format.bytes(), in_place}, tile_machine(machine));
  require_tile_memory(machine, plan.tile_memory());
  return plan;
}

WorklistPlan<Index> worklist_plan_for(const Broadcast& op, Planner planner, const Machine& machine) {
  require_six_workers(planner, machine);
  for (const BroadcastRow& row : op.worklist) require_length_fits(row.length, machine);
  return plan_worklist<Index>(planner, std::ssize(op.worklist), op.size * op.format.bytes(),
                              tile_machine(machine));
}

void broadcast(const Launch& launch, const Broadcast& op, std::byte* out) {
  if (op.slices == 1 && launch.planner == Planner::balanced &&
      needs_no_launch(launch.device, 2 * op.size * op.format.bytes()))
    return simd::broadcast(launch.target, rule_of(op), op.row, op.data, op.b, out);
  const BroadcastKernel kernel(launch, op, out);
  op.worklist.empty() ? kernel.run_1d() : kernel.run_2d();
}

}  // namespace exactile
