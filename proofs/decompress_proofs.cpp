#include "optimized/planners/decompress_plan.hpp"
#include "proofs/planner_proofs.hpp"
#include "proofs/tile_claims.hpp"

namespace exactile::proofs {
namespace {

constexpr const char* kWholeBlocks = "each worker's slice is whole aligned blocks";
constexpr const char* kBoundsFit = "slice bounds survive the width that they are kept in";
constexpr const char* kLength = "a vertex's length";

template <class Context>
IntOf<Context> any_words(Context& c, Planner planner) {
  const auto words = c.input("words", 0, kMaxTensor);
  if (planner == Planner::balanced) c.assume("words is a multiple of 4", words % kBlockWords == 0);
  return words;
}

Proof tiles_proof(Planner planner) {
  return Proof([planner](auto& c) {
    using I = IntOf<decltype(c)>;
    const I words = any_words(c, planner);
    const TileMachine<I> machine = any_machine_for(c, planner);
    const DecompressPlan<I> plan =
        plan_decompress<I>(planner, words, c.input("words a group", 1, kMaxExtent), machine);
    check_mapping(c, plan.mapping, words, machine.tiles);
    c.check("the grain is a block", plan.mapping.grain == kBlockWords);
    const I word = c.index("word", words + 1);
    c.check(kBoundsFit, plan.output_bound(word) == 4 * word, {{"bound", plan.output_bound(word)}});
  });
}

/// For any slice that a mapping could give a tile.
const auto kMemory = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const I groups = c.input("groups", 1, kMaxTensor);
  const I words_per_group = c.input("words a group", 1, kMaxExtent);
  c.assume_product("the tensor has at most 2^48 words", {groups, words_per_group}, kMaxTensor);
  const DecompressPlan<I> plan{Planner::balanced,
                               {groups * words_per_group, kBlockWords, c.input("tiles used", 1, kMaxCores)},
                               words_per_group,
                               1,
                               1};
  const I most = plan.mapping.most_items();
  const Slice<I> words{c.input("first word", 0, kMaxTensor), c.input("end word", 0, kMaxTensor)};
  c.assume("the slice is as mapping/even-share proves",
           (words.begin < words.end) & (words.end <= plan.mapping.items) & (words.size() <= most));
  const Slice<I> touched = plan.groups(words);
  c.check("the scales that a slice needs are mapped, and exist",
          (touched.begin * words_per_group <= words.begin) & (touched.end * words_per_group >= words.end) &
              (touched.begin >= 0) & (touched.end <= groups));
  c.lemma("a slice touches at most two groups more than it could hold whole",
          touched.size() <= most / words_per_group + 2);
  check_capacity(c, "the plan's memory",
                 {2 * words.size(), 8 * words.size(), 2 * touched.size(), 2 * touched.size()},
                 kVectorAlignment, plan.tile_memory());
};

template <class Context, class I = IntOf<Context>>
void check_tile(Context& c, const DecompressPlan<I>& plan, const I& words) {
  const Slice<I> slice = check_workers(c, words, I(kBlockWords), plan.workers,
                                       [&](const I& worker) { return plan.worker_slice(words, worker); });
  c.check(kWholeBlocks, slice.size() % kBlockWords == 0, {{"words", slice.size()}});
  if (words % kBlockWords == 0) check_balance(c, slice, words, I(kBlockWords), plan.workers);
  const I step = plan.vertex_words(slice.size());
  c.check("vertices make progress, and start on blocks",
          (step >= 1) & ((step >= slice.size()) | (step % kBlockWords == 0)));
  const I length = lesser(step, slice.size());
  check_field(c, kLength, length, plan.field_limit);
  if (length <= plan.field_limit)
    c.check("a vertex decodes all its whole blocks",
            plan.decoded_words(length) == length / kBlockWords * kBlockWords);
}

const auto kBalancedWorkers = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const I words = any_words(c, Planner::balanced);
  check_tile(c,
             DecompressPlan<I>{Planner::balanced,
                               {words, kBlockWords, 1},
                               1,
                               c.input("workers", 1, kMaxWorkers),
                               c.input("field limit", 16, kMaxTensor)},
             words);
};

const auto kPublishedWorkersProof = [](auto& c) {
  using I = IntOf<decltype(c)>;
  c.input("tiles", 1, 1);
  const I words = any_words(c, Planner::published);
  check_tile(c, DecompressPlan<I>{Planner::published, {words, kBlockWords, 1}, 1, kPublishedWorkers, 65535},
             words);
};

const auto kOnMk2 = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const I words = any_words(c, Planner::published);
  const TileMachine<I> mk2{1472, kPublishedWorkers, 624 << 10, 0, 65535, 65535};
  const DecompressPlan<I> plan =
      plan_decompress<I>(Planner::published, words, c.input("words a group", 1, kMaxExtent), mk2);
  c.assume("the tensors fit an IPU Mk2", (words >= 1) & (plan.tile_memory() <= mk2.memory));
  c.check(kBoundsFit, plan.output_bound(words) == 4 * words);
  check_field(c, kLength, plan.mapping.most_items(), mk2.field_limit);
};

const auto kAcceptance = [](auto& c) {
  using I = IntOf<decltype(c)>;
  const I words = any_words(c, Planner::balanced);
  const I words_per_group = c.input("words a group", 1, kMaxExtent);
  const TileMachine<I> machine = any_ipu(c);
  const DecompressPlan<I> plan = plan_decompress(Planner::balanced, words, words_per_group, machine);
  c.check("it needs no more memory than published",
          plan.tile_memory() <=
              plan_decompress(Planner::published, words, words_per_group, machine).tile_memory());
  const I blocks = ceil_div(ceil_div(words, I(kBlockWords)), machine.tiles);
  c.lemma("leaving tiles idle does not lengthen a slice", plan.mapping.most_items() <= blocks * kBlockWords);
  c.check("it needs at most 56 * ceil(words / (4 * tiles)) + 24 bytes",
          plan.tile_memory() <= 56 * blocks + 24);
};

}  // namespace

std::vector<PlannerProof> decompress_proofs() {
  const std::string length_fits = std::string(kLength) + " fits its field";
  return {
      {"decompress_int4/balanced/tiles", "The mapping fits the machine's tiles.",
       tiles_proof(Planner::balanced)},
      {"decompress_int4/balanced/workers",
       "Workers and vertices cover a tile exactly once, evenly, in whole blocks.", Proof(kBalancedWorkers)},
      {"decompress_int4/balanced/acceptance",
       "The plan is accepted within a closed-form memory bound, and wherever published is.",
       Proof(kAcceptance)},
      {"decompress_int4/memory",
       "Under either planner, a tile's four buffers fit the plan's memory, and hold the scales that it "
       "needs.",
       Proof(kMemory)},
      {"decompress_int4/published/tiles",
       "The mapping fits the machine's tiles.",
       tiles_proof(Planner::published),
       {kBoundsFit}},
      {"decompress_int4/published/workers",
       "Workers cover a tile exactly once.",
       Proof(kPublishedWorkersProof),
       {kWholeBlocks, kBalanced, length_fits}},
      {"decompress_int4/published/ipu-mk2",
       "What fits a real Mk2 overflows neither the 32-bit bounds nor the 16-bit length.", Proof(kOnMk2)},
  };
}

}  // namespace exactile::proofs
