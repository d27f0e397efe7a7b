#include "optimized/planners/broadcast_plan.hpp"
#include "proofs/planner_proofs.hpp"
#include "proofs/tile_claims.hpp"

namespace exactile::proofs {
namespace {

constexpr const char* kReciprocal = "the reciprocal gives ceil(blocks / 6)";
constexpr const char* kNoStrayLoad = "no worker reads past the data";

template <class Context, class I = IntOf<Context>>
BroadcastShape<I> any_shape(Context& c, bool in_place = false) {
  const int bytes = c.choose("element bytes", {2, 4});
  const BroadcastShape<I> shape{c.input("slices", 1, kMaxExtent), c.input("blocks", 1, kMaxTensor),
                                c.input("length", 1, kMaxExtent), bytes, in_place};
  c.assume_product("data has at most 2^48 elements", {shape.slices, shape.blocks, shape.length}, kMaxTensor);
  return shape;
}

Proof tiles_proof(Planner planner) {
  const auto body = [planner](auto& c) {
    using I = IntOf<decltype(c)>;
    const BroadcastShape<I> shape = any_shape(c);
    const TileMachine<I> machine = any_machine_for(c, planner);
    const BroadcastPlan<I> plan = plan_broadcast(planner, shape, machine);
    // Slices and blocks are cut by even_share over these counts.
    c.check("the grid has tiles, and only ones that exist",
            (plan.slice_groups >= 1) & (plan.block_groups >= 1) & (plan.tiles() <= machine.tiles));
    c.check("a tile has whole slices, or part of one",
            (plan.block_groups == 1) | (plan.slice_groups == shape.slices));
    c.check("vertices make progress", (plan.vertex_slices >= 1) & (plan.vertex_blocks >= 1));
    c.check("a vertex with several slices has all their blocks",
            (plan.vertex_slices == 1) | (plan.vertex_blocks >= shape.blocks));
    check_field(c, "the slice count", plan.vertex_slices - 1, machine.field_limit);
    check_field(c, "the block count", plan.vertex_blocks, machine.field_limit);
    c.check("a vertex's blocks are within an even repeat count for each worker",
            plan.vertex_blocks <= machine.workers * (machine.repeat_limit / 2 * 2));
    if (planner == Planner::published) check_field(c, "the reciprocal's input", plan.vertex_blocks, 65535);
    const I block_bytes = shape.length * shape.element_bytes;
    check_aligned(c, "a grain of blocks, as a word,", block_bytes * plan.block_grain, 4);
    if (plan.vertex_slices > 1)
      check_aligned(c, "each further slice of a vertex, as a word,", block_bytes, 4);
    c.reach(plan.vertex_slices > 1 ? "merged slices" : "a vertex for each slice");
  };
  return Proof(body, {"merged slices", "a vertex for each slice"});
}

Proof workers_proof(Planner planner) {
  return Proof([planner](auto& c) {
    using I = IntOf<decltype(c)>;
    const bool is_published = planner == Planner::published;
    const int bytes = c.choose("element bytes", {2, 4});
    const int grain = bytes == 2 ? c.choose("blocks in a word-aligned grain", {1, 2}) : 1;
    const I slices = c.input("slices", 1, kMaxExtent);
    const I blocks = c.input("blocks", 1, is_published ? 65535 : kMaxTensor);
    const I workers = c.input("workers", is_published ? 6 : 1, is_published ? 6 : kMaxWorkers);
    const I pairs = c.input("half the repeat limit", 1, kMaxTensor);
    c.assume("the vertex is as the tiles proof shows", blocks <= workers * pairs * 2);
    const BroadcastPlan<I> plan{planner, {slices, blocks, 1, bytes, false}, 1, 1, workers, slices, blocks,
                                grain};
    const Slice<I> slice = check_workers(c, blocks, I(grain), workers,
                                         [&](const I& worker) { return plan.worker_blocks(blocks, worker); });
    check_balance(c, slice, blocks, I(is_published && bytes == 2 ? 2 : grain), workers);
    c.lemma("an even share is within the repeat limit",
            ceil_div(ceil_div(blocks, I(grain)), workers) * grain <= 2 * pairs);
    c.check("the repeat count fits its field", slice.size() - 1 <= 2 * pairs);
    c.check(kNoStrayLoad, !plan.makes_stray_load(slices, blocks, c.index("any worker", workers)));
  });
}

/// A tile's memory is the sum of this over its vertices, which have its slices times its blocks between them.
const auto kMemory = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const bool in_place = c.choose("in place", {0, 1}) == 1;
  const BroadcastShape<I> vertex = any_shape(c, in_place);
  const I b_bytes = vertex.slices * vertex.length * vertex.element_bytes;
  const BroadcastPlan<I> plan{Planner::balanced, vertex, 1, 1, 1, vertex.slices, vertex.blocks, 1};
  const I data_bytes = b_bytes * vertex.blocks;
  check_capacity(c, "a 2D row's memory", {b_bytes, data_bytes, in_place ? I(0) : data_bytes},
                 kVectorAlignment, broadcast_memory(b_bytes, vertex.blocks, in_place));
  check_capacity(c, "the plan's memory", {b_bytes, data_bytes, in_place ? I(0) : data_bytes},
                 kVectorAlignment, plan.tile_memory());
};

/// `tile_memory` grows with a tile's slices and its blocks, and shrinks as vertices take more blocks.
const auto kAcceptance = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const BroadcastShape<I> shape = any_shape(c);
  const TileMachine<I> machine = any_ipu(c);
  const BroadcastPlan<I> ours = plan_broadcast(Planner::balanced, shape, machine);
  const BroadcastPlan<I> theirs = plan_broadcast(Planner::published, shape, machine);
  c.lemma("it has all the tiles that slices can use",
          ours.slice_groups == lesser(shape.slices, machine.tiles));
  c.lemma("it has all the tiles that blocks can use",
          ours.block_groups == lesser<I>(shape.blocks, machine.tiles / ours.slice_groups));
  c.check("its tiles have no more slices than published's", ours.slice_groups >= theirs.slice_groups);
  c.check("its tiles have no more blocks than published's", ours.block_groups >= theirs.block_groups);
  c.check("its vertices have no fewer blocks than published's", ours.vertex_blocks >= theirs.vertex_blocks);
};

Proof worklist_proof(Planner planner) {
  return Proof([planner](auto& c) {
    using I = IntOf<decltype(c)>;
    const I rows = c.input("rows", 1, kMaxExtent);
    const I bytes = c.input("bytes", 0, 4 * kMaxTensor);
    const TileMachine<I> machine = any_machine_for(c, planner);
    const WorklistPlan<I> plan = plan_worklist(planner, rows, bytes, machine);
    check_mapping(c, plan.mapping, rows, machine.tiles);
    c.check("rows and vertices make progress", (plan.row_blocks >= 1) & (plan.vertex_rows >= 1));
    check_field(c, "a row's block count", plan.row_blocks, lesser(machine.field_limit, machine.repeat_limit));
    check_field(c, "the row count", plan.vertex_rows - 1, machine.field_limit);
    const I tile_rows = c.input("rows on the tile", 1, kMaxExtent);
    const Slice<I> slice = check_workers(c, tile_rows, I(1), plan.workers, [&](const I& worker) {
      return plan.worker_rows(tile_rows, worker);
    });
    if (planner == Planner::balanced) check_balance(c, slice, tile_rows, I(1), plan.workers);
  });
}

const auto kReciprocalRange = [](auto& c) {
  const auto blocks = c.input("blocks", 0, kMaxExtent);
  c.check(kReciprocal, blocks_per_worker(blocks) == ceil_div(blocks, 6),
          {{"reciprocal", blocks_per_worker(blocks)}, {"ceiling", ceil_div(blocks, 6)}});
};

const auto kReciprocalInField = [](auto& c) {
  const auto blocks = c.input("blocks", 0, 65535);
  c.check(kReciprocal, blocks_per_worker(blocks) == ceil_div(blocks, 6));
  c.check("its twin for halves gives 2 * ceil(blocks / 12)",
          block_pairs_per_worker(blocks) == 2 * ceil_div(blocks, 12));
};

}  // namespace

std::vector<PlannerProof> broadcast_proofs() {
  std::vector<PlannerProof> proofs;
  for (const Planner planner : all_of_enum<Planner>()) {
    const std::string name = "broadcast_inner/" + name_of(planner);
    proofs.push_back({name + "/tiles",
                      "The 1D grid fits the machine, and every vertex field holds its value.",
                      tiles_proof(planner)});
    proofs.push_back(
        {name + "/workers",
         "Workers cover a vertex exactly once and evenly, in whole words and within the repeat limit.",
         workers_proof(planner)});
    if (planner == Planner::published) proofs.back().known_flaws = {kNoStrayLoad};
    proofs.push_back({name + "/worklist",
                      "The 2D form's tiles and workers cover the rows exactly once, within every field.",
                      worklist_proof(planner)});
  }
  proofs.insert(
      proofs.end(),
      {{"broadcast_inner/balanced/acceptance",
        "It spreads as thinly as the machine allows, so it is accepted wherever published is.",
        Proof(kAcceptance)},
       {"broadcast_inner/memory",
        "Under either planner, a vertex's buffers fit its part of the plan's memory.", Proof(kMemory)},
       {"broadcast_inner/published/reciprocal",
        "The divide-by-six reciprocal is right for every count below the witness.",
        Proof(kReciprocalRange),
        {kReciprocal}},
       {"broadcast_inner/published/reciprocal-16-bit", "It is right for every count that its field can hold.",
        Proof(kReciprocalInField)}});
  return proofs;
}

}  // namespace exactile::proofs
