#include "proofs/invariants.hpp"
#include "properties/faults/cache_kernel.hpp"
#include "properties/faults/cache_plan.hpp"
#include "properties/faults/typical_test.hpp"
#include "properties/fuzz/targets.hpp"
#include "properties/ops/run.hpp"
#include "properties/suite/op_checks.hpp"
#include "properties/suite/proof_checks.hpp"

namespace exactile::faults {
namespace {

using Kernel = void (*)(Planted, const Launch&, const OpCase&, Outputs&);

/// The catalogue's record with another kernel in it. A record's kernel cannot capture, and each fault has a
/// process to itself, so one of each will do.
const Op& op_with(const char* name, Kernel kernel, Planted planted) {
  static std::function<void(const Launch&, const OpCase&, Outputs&)> current;
  static Op op;
  current = std::bind_front(kernel, planted);
  op = find_op(name);
  op.kernel = [](const Launch& launch, const OpCase& c, Outputs& outputs) { current(launch, c, outputs); };
  op.paths = {{Planner::balanced, {"hand-written"}}};
  return op;
}

Specimen kernel_specimen(const char* name, Kernel kernel, Planted planted) {
  const auto op = [=]() -> const Op& { return op_with(name, kernel, planted); };
  return {
      .name = fmt::format("hand-written {}", name),
      .default_check =
          [=](std::uint64_t seed) { return op_checks(op(), reference_model).front().run({.seed = seed}); },
      .fuzz_target = [=] { return op_target(op(), Planner::balanced); },
      .passes_typical_test =
          [=] {
            // On the real machine's sizes, unchecked, and with a device's memory to stray in.
            return passes_typical_test(op(), {}, [&](const OpCase& c, Outputs& outputs) {
              outputs = run_simulator(op(), c, {default_machine(op())}).outputs;
            });
          }};
}

proofs::PlannerProof cache_proof(Planted planted) {
  const auto body = [=](auto& c) {
    using I = proofs::IntOf<decltype(c)>;
    const CachePlan<I> plan{planted, c.input("rows", 1, std::int64_t{1} << 40), 32, c.input("cores", 1, 1024),
                            1 << 16};
    proofs::check_coverage(c, "core", plan.rows, plan.cores_used(),
                           [&](const I& core) { return plan.rows_of(core); });
  };
  return {"cache/hand-written", "The cores' rows cover the updates exactly once.", proofs::Proof(body)};
}

Specimen cache_specimen(Planted planted) {
  return kernel_specimen("quant_update_scatter", store_in_cache, planted);
}

Specimen planner_specimen(Planted planted) {
  Specimen specimen = cache_specimen(planted);
  specimen.name += " planner";
  specimen.proof = [=] { return proof_check(cache_proof(planted)).run({}); };
  specimen.fuzz_target = [=] { return plan_target(cache_proof(planted), nullptr); };
  return specimen;
}

}  // namespace

void add_kernel_faults(SeededFaults& faults) {
  using enum Tier;
  add_named_faults(
      faults,
      {{"T1",
        "remainder-dropped",
        "Rows are shared out by a floor, and the remainder is dropped.",
        {"never-written"}},
       {"T1", "starts-early", "Each core starts one row early."},
       {"T1", "column-tail-dropped", "The last, narrower tile of columns is dropped.", {"never-written"}},
       {"T1",
        "empty-tail",
        "The last tile has the remainder for its width, which is zero on an exact multiple.",
        {"never-written"},
        campaign},
       {"T1",
        "unrolled-by-64",
        "A store unrolled by 64 rows has only its tail loop right.",
        {"never-written"},
        campaign},
       {"T1",
        "lone-last-column",
        "A last tile of one column is taken for an empty one.",
        {"never-written"},
        campaign},
       {"T2", "tail-loaded-whole", "The last tile of columns is loaded at its padded width."},
       {"T2", "tail-stored-whole", "The last tile of columns is stored at its padded width."},
       {"T3", "fewer-rows-than-cores", "With fewer rows than cores, each gets none.", {"never-written"}},
       {"T3",
        "one-row-over",
        "On eight cores or more, one row more than cores is taken for one each.",
        {"never-written"},
        campaign},
       {"M1", "single-buffer-budget", "The budget leaves out the second set of buffers.", {"capacity"}},
       {"M1", "output-forgotten", "The budget leaves out the output.", {"capacity"}},
       {"M1", "scales-forgotten", "The budget leaves out the scales and zero points.", {"capacity"}},
       {"M1", "scratch-forgotten", "The budget leaves out 32 bytes of scratch.", {"capacity"}, campaign},
       {"M1", "buffers-overlap", "Both sets have the same input buffer.", {"race"}},
       {"M2", "pitch-not-padded", "Rows are taken to be dense in the UB, where each starts a block."},
       {"M2", "gap-in-bytes", "A copy's local gap is given in bytes, not blocks."},
       {"M2", "gap-in-elements", "A copy's global gap is given in elements, not bytes."},
       {"M3", "padding-consumed", "The vector unit reads the filler of a padded load.", {"padding-read"}},
       {"M3", "scales-loaded-once", "Scales are loaded only the first time that a buffer is used."},
       {"W2",
        "no-cap-on-rows",
        "A tile's rows are not held to the repeat field.",
        {"field-overflow"},
        campaign},
       {"W2",
        "cap-one-too-high",
        "A tile's rows are held to 256, and the repeat field to 255.",
        {"field-overflow"},
        campaign},
       {"W2", "mask-of-256", "A width of 256 goes into an 8-bit mask field.", {"field-overflow"}, campaign},
       {"C1", "no-wait-for-load", "The vector unit does not wait for the load.", {"race"}},
       {"C1", "no-wait-for-result", "The store does not wait for the vector unit.", {"race"}},
       {"C1", "input-reused-early", "An input buffer is loaded again before it has been read.", {"race"}},
       {"C1",
        "output-reused-early",
        "An output buffer is written again before it has been stored.",
        {"race"}},
       {"C3", "flags-left-set", "The last flags are never waited for.", {"unbalanced-flag"}},
       {"C3", "idle-core-waits", "A core with under two tiles waits for two.", {"deadlock"}},
       {"K2", "tile-crosses-slabs",
        "A tile runs on into the next slab, whose place in the cache is elsewhere."}},
      cache_specimen);
  add_named_faults(
      faults,
      {{"C2",
        "workers-share-a-word",
        "Workers split halves by element, so two share a 32-bit store.",
        {"race"}},
       {"C2", "no-write-back", "Results stay on the tile.", {"never-written"}},
       {"T1", "last-tile-missing", "The tile with the remainder is not launched.", {"never-written"}},
       {"T3",
        "one-worker-short",
        "With exactly one vector a worker, the last worker is not started.",
        {"never-written"}},
       {"M2", "half-aligned-vectors", "A 16-byte vector starts on an 8-byte boundary.", {"misaligned"}}},
      std::bind_front(kernel_specimen, "broadcast_inner", copy_on_tiles));
  add_named_faults(
      faults,
      {{"W1", "rows-in-32-bits", "The number of rows is kept in 32 bits.", {"refuted"}, proof},
       {"W1",
        "ceiling-in-32-bits",
        "The sum inside a ceiling division wraps at 32 bits.",
        {"refuted"},
        proof},
       {"W1", "start-in-int32", "A core's first row is kept in a signed 32-bit integer.", {"refuted"}, proof},
       {"W1",
        "start-in-uint32",
        "A core's first row is kept in an unsigned 32-bit integer.",
        {"refuted"},
        proof},
       {"W1", "end-at-2^32", "An end of exactly 2^32 is stored as zero.", {"refuted"}, campaign},
       {"W2",
        "share-in-16-bits",
        "A core's rows are cut to what a 16-bit count of 64 rows holds.",
        {"refuted"},
        proof},
       {"W2", "cores-in-8-bits", "The number of cores is kept in 8 bits.", {"refuted"}, proof}},
      planner_specimen);
}

}  // namespace exactile::faults
