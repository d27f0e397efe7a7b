#include "properties/faults/cache_kernel.hpp"

#include "optimized/kernels/tile_machine.hpp"
#include "optimized/row_quantizer.hpp"
#include "properties/faults/cache_plan.hpp"
#include "properties/ops/run.hpp"
#include "simulator/tile.hpp"
#include "simulator/vector_core.hpp"

namespace exactile::faults {
namespace {

using enum Pipe;

struct Tensors {
  Buffer var;
  Buffer updates;
  Buffer scales;
  Buffer zero_points;
};

class CacheCore {
 public:
  CacheCore(VectorCore& core, const Scatter& op, const CachePlan<Index>& plan, const Tensors& global,
            const RowQuantizer& quantizer)
      : core_(core), op_(op), plan_(plan), planted_(plan.planted), global_(global), quantizer_(quantizer) {
    const Index elements = plan.tile_rows() * plan.columns();
    core.allocate("scratch", CachePlan<Index>::kScratch);
    for (Tensors& set : local_)
      set = {core.allocate("out", elements), core.allocate("updates", 2 * elements),
             core.allocate("scales", 4 * plan.columns()), core.allocate("zero points", 4 * plan.columns())};
    if (planted_("buffers-overlap")) local_[1].updates = local_[0].updates;
  }

  void run() {
    const Slice<Index> share = plan_.rows_of(core_.core().index());
    const Index slab_rows = op_.slab_size() / op_.channels;
    for (Index row = share.begin; row < share.end;) {
      const Index slab_end = planted_("tile-crosses-slabs") ? share.end : (row / slab_rows + 1) * slab_rows;
      const Index rows = std::min({plan_.tile_rows(), share.end - row, slab_end - row});
      const Index tiles = planted_("column-tail-dropped") ? std::max<Index>(op_.channels / plan_.columns(), 1)
                                                          : ceil_div(op_.channels, plan_.columns());
      for (Index tile = 0; tile < tiles; ++tile) {
        Slice<Index> columns = stepped(op_.channels, plan_.columns(), tile);
        if (planted_("empty-tail") && tile > 0 && tile + 1 == tiles)
          columns.end = columns.begin + op_.channels % plan_.columns();
        run_tile(row, rows,
                 op_.destination(row / slab_rows / op_.heads, row / slab_rows % op_.heads) +
                     row % slab_rows * op_.channels,
                 columns);
      }
      row += rows;
    }
    const Index waits = planted_("idle-core-waits") ? 2 : std::min<Index>(turn_, 2);
    for (Index last = 0; last < waits && !planted_("flags-left-set"); ++last) {
      core_.wait_flag(vector, mte2, static_cast<int>(last));
      core_.wait_flag(mte3, vector, static_cast<int>(last));
    }
  }

 private:
  void run_tile(Index row, Index rows, Index destination, const Slice<Index>& columns) {
    const int id = static_cast<int>(turn_ % 2);
    const bool is_reused = turn_++ >= 2;
    const Tensors set = local_.at(id);
    const Index width = columns.size();
    const Index pitch = planted_("pitch-not-padded") ? width : round_up(width, 32);
    const auto signal = [&](Pipe source, Pipe target, std::string_view unless) {
      if (planted_(unless)) return;
      core_.set_flag(source, target, id);
      core_.wait_flag(source, target, id);
    };

    if (is_reused && !planted_("input-reused-early")) core_.wait_flag(vector, mte2, id);
    const Index loaded = planted_("tail-loaded-whole") ? pitch : width;
    const Index gap = (2 * pitch - whole_blocks(2 * loaded)) / (planted_("gap-in-bytes") ? 1 : kBlockBytes);
    const Index source_gap = (op_.channels - loaded) * (planted_("gap-in-elements") ? 1 : 2);
    core_.load_padded({set.updates, 0, global_.updates, 2 * (row * op_.channels + columns.begin), 2 * loaded,
                       rows, std::max<Index>(gap, 0), source_gap});
    const auto load_channels = [&](const Buffer& local, const Buffer& global) {
      const Index bytes = global.size / op_.channels;
      if (bytes > 0) core_.load_padded({local, 0, global, bytes * columns.begin, bytes * width});
    };
    if (!is_reused || !planted_("scales-loaded-once")) load_channels(set.scales, global_.scales);
    load_channels(set.zero_points, global_.zero_points);
    signal(mte2, vector, "no-wait-for-load");

    if (is_reused && !planted_("output-reused-early")) core_.wait_flag(mte3, vector, id);
    core_.vector(rows, [=, this](Agent& unit) { quantize(unit, set, rows, width, pitch); });
    if (!planted_("input-reused-early")) core_.set_flag(vector, mte2, id);
    signal(vector, mte3, "no-wait-for-result");

    const Index stored = planted_("tail-stored-whole") ? pitch : width;
    const bool is_lost = (planted_("unrolled-by-64") && rows % 64 == 0) ||
                         (planted_("lone-last-column") && width == 1 && columns.begin > 0);
    if (!is_lost)
      core_.store_padded(
          {set.var, 0, global_.var, destination + columns.begin, stored, rows, 0, op_.channels - stored});
    if (!planted_("output-reused-early")) core_.set_flag(mte3, vector, id);
    for (const auto& [fault, source, target] :
         {std::tuple("input-reused-early", vector, mte2), {"output-reused-early", mte3, vector}}) {
      if (planted_(fault) && !is_reused) core_.set_flag(source, target, id);
    }
  }

  void quantize(Agent& unit, const Tensors& set, Index rows, Index width, Index pitch) const {
    unit.field("the repeat count", rows, CachePlan<Index>::kMostRows);
    // Widths up to 255 fit the mask field, and wider rows go without one.
    if (width <= (planted_("mask-of-256") ? 256 : 255)) unit.field("the mask", width, 255);
    if (width == 0) return;
    const auto channels = [&](const Buffer& local, const Buffer& global) {
      return global.size > 0 ? unit.read(local, {0, global.size / op_.channels * width}) : nullptr;
    };
    RowQuantizer::Channels widened;
    quantizer_.widen(channels(set.scales, global_.scales), channels(set.zero_points, global_.zero_points),
                     width, widened);
    const Index read = planted_("padding-consumed") ? whole_blocks(2 * width) : 2 * width;
    const std::byte* in = unit.read(set.updates, {0, read, rows, 2 * pitch}, kBlockBytes);
    quantizer_(widened, rows, in, pitch, unit.write(set.var, {0, width, rows, pitch}, kBlockBytes), pitch);
  }

  VectorCore& core_;
  const Scatter& op_;
  const CachePlan<Index>& plan_;
  Planted planted_;
  const Tensors& global_;
  const RowQuantizer& quantizer_;
  std::array<Tensors, 2> local_;
  Index turn_ = 0;
};

}  // namespace

void store_in_cache(Planted planted, const Launch& launch, const OpCase& c, Outputs& outputs) {
  const bool has_zero_points = c.tensors.contains("zero_points") && c.tensor("zero_points").size() > 0;
  const Scatter op =
      describe_scatter({c.tensor("var"), c.tensor("indices"), c.tensor("updates"), c.tensor("scales"),
                        has_zero_points ? std::optional<TensorView>(c.tensor("zero_points")) : std::nullopt,
                        "update", c.integer("axis"), -1, c.flag("reciprocal_scale"), c.word("round_mode"),
                        c.choice<Arithmetic>("profile")});
  Device& device = launch.device;
  const CachePlan<Index> plan{planted, op.in.updates.size() / op.channels, op.channels,
                              device.machine().cores, device.machine().memory};
  std::vector<ByteRange> footprint;
  for (Index slab = 0; slab < op.batches * op.heads; ++slab) {
    const Index start = op.destination(slab / op.heads, slab % op.heads);
    footprint.push_back({start, start + op.slab_size()});
  }
  const Tensors global{
      device.in_place("var", outputs.at("out").bytes, footprint),
      device.input("updates", c.tensor("updates").bytes), device.input("scales", c.tensor("scales").bytes),
      has_zero_points ? device.input("zero_points", c.tensor("zero_points").bytes) : Buffer{}};
  const RowQuantizer quantizer(op, launch.target);
  device.took("hand-written");
  launch_vector_cores(device, plan.cores_used(),
                      [&](VectorCore& core) { CacheCore(core, op, plan, global, quantizer).run(); });
}

void copy_on_tiles(Planted planted, const Launch& launch, const OpCase& c, Outputs& outputs) {
  const Tensor results = run_reference(find_op(c.op), c).at("out");
  Device& device = launch.device;
  const Machine& machine = device.machine();
  const Index size = std::ssize(results.bytes);
  const Index each = std::max<Index>(round_up(ceil_div(size, machine.cores), 8), 64);
  if (2 * each > tile_machine(machine).memory) throw DoesNotFit("the data does not fit");
  const Buffer source = device.input("results", results.bytes);
  const Buffer out = device.output("out", outputs.at("out").bytes);
  device.took("hand-written");
  launch_tiles(device, planted("last-tile-missing") ? size / each : ceil_div(size, each), [&](Tile& tile) {
    const Region slice = bytes_of(stepped(size, each, tile.index()), 1);
    const Buffer from = tile.map_input("results", source, slice);
    const Buffer to =
        planted("no-write-back") ? tile.map_input("out", source, slice) : tile.map_output("out", out, slice);
    const Index grain = planted("workers-share-a-word") ? results.format.bytes() : 8;
    const Index workers = planted("one-worker-short") && slice.length == 8 * machine.workers
                              ? machine.workers - 1
                              : machine.workers;
    tile.compute_set([&](Worker& worker) {
      const Region part =
          bytes_of(stepped(slice.length, round_up(ceil_div(slice.length, machine.workers), grain),
                           Index{worker.index()}),
                   1);
      if (part.empty() || worker.index() >= workers || planted("no-write-back")) return;
      const Index alignment = planted("half-aligned-vectors") ? 16 : grain;
      std::memcpy(worker.write(to, part, alignment), worker.read(from, part, alignment), part.length);
    });
  });
}

}  // namespace exactile::faults
