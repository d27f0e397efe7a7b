#include "optimized/kernels/ops.hpp"
#include "optimized/kernels/plans.hpp"
#include "optimized/row_quantizer.hpp"
#include "optimized/simd/float_mode.hpp"
#include "simulator/staging.hpp"

namespace exactile {
namespace {

using Plan = ScatterPlan<Index>;

struct Tensors {
  Buffer var;
  Buffer indices;
  Buffer updates;
  Buffer scales;
  Buffer zero_points;
};

/// One core's share of the plan.
class ScatterCore {
 public:
  ScatterCore(VectorCore& core, const Scatter& op, const Plan& plan, const Tensors& tensors,
              const RowQuantizer& quantizer)
      : core_(core),
        op_(op),
        plan_(plan),
        tensors_(tensors),
        quantizer_(quantizer),
        slabs_(plan.slabs_of(core.core().index() / plan.row_parts)),
        rows_(plan.rows_of(core.core().index() % plan.row_parts)),
        indices_(core, "indices", plan.buffers.indices, Pipe::scalar),
        updates_(core, "updates", plan.buffers.updates),
        scales_(core, "scales", plan.buffers.scales),
        out_(core, "out", plan.buffers.out) {
    if (op.has_zero_points) zero_points_.emplace(core, "zero points", plan.buffers.zero_points);
  }

  void run() {
    const DefaultFloatMode mode;
    const ScatterTiles<Index>& tile = plan_.tiles;
    core_.scalar().field("the loop size", plan_.chunk_field, kMaxElements);
    if (tile.columns <= 0) return;
    if (!plan_.reloads_channels) load_channels({0, op_.channels});
    for (Index slab = slabs_.begin; slab < slabs_.end; slab += tile.load_slabs) {
      const Slice<Index> slabs{slab, std::min(slab + tile.load_slabs, slabs_.end)};
      if (plan_.reloads_index_each_slab) window_ = {};
      for (Index row = rows_.begin; row < rows_.end; row += tile.rows) {
        for (Index column = 0; column < op_.channels; column += tile.columns) {
          run_load(slabs, {row, std::min(row + tile.rows, rows_.end)},
                   {column, std::min(column + tile.columns, op_.channels)});
        }
      }
    }
    if (!plan_.reloads_channels) release_channels();
    if (index_rows_) indices_.release();
  }

 private:
  void load_channels(const Slice<Index>& columns) {
    const Staged scales = scales_.load(tensors_.scales, bytes_of(columns, plan_.shape.scale_bytes));
    const Staged zero_points =
        zero_points_
            ? zero_points_->load(tensors_.zero_points, bytes_of(columns, plan_.zero_point_load_bytes))
            : Staged{};
    core_.vector(0, [=, this](Agent& unit) {
      const std::byte* scale_codes = unit.read(scales.buffer, scales.rows(0, 1), kUbBlock);
      const Region needed{zero_points.region.offset, columns.size() * plan_.shape.used_zero_point_bytes()};
      quantizer_.widen(scale_codes, zero_points_ ? unit.read(zero_points.buffer, needed, kUbBlock) : nullptr,
                       columns.size(), channels_);
    });
  }

  void release_channels() {
    scales_.release();
    if (zero_points_) zero_points_->release();
  }

  /// Brings a batch's index into the UB, unless it is there already.
  void load_index(Index batch) {
    if (batch >= window_.begin && batch < window_.end) return;
    const Index last_needed = plan_.loads_all_indices ? op_.batches : ceil_div(slabs_.end, op_.heads);
    window_.begin = plan_.loads_all_indices ? 0 : batch;
    window_.end = std::min(window_.begin + plan_.tiles.index_window, last_needed);
    if (index_rows_) indices_.release();
    index_rows_ = indices_.load(tensors_.indices, bytes_of(window_, plan_.shape.index_entry_bytes()));
  }

  Index destination(Index slab) {
    const Index batch = slab / op_.heads;
    load_index(batch);
    const Staged entries = index_rows_.value_or(Staged{});
    const Index bytes = plan_.shape.index_entry_bytes();
    return op_.destination(
        batch, slab % op_.heads,
        core_.scalar().read(entries.buffer,
                            {entries.region.offset + (batch - window_.begin) * bytes, bytes}));
  }

  /// One load of updates, then a tile for each slab in it.
  void run_load(const Slice<Index>& slabs, const Slice<Index>& rows, const Slice<Index>& columns) {
    const Index within_slab = rows.begin * op_.channels + columns.begin;
    const Index pitch = Plan::pitch(columns.size());
    load_index(slabs.begin / op_.heads);
    if (plan_.reloads_channels) load_channels(columns);
    const Staged updates = updates_.load(tensors_.updates,
                                         {2 * (slabs.begin * op_.slab_size() + within_slab),
                                          2 * columns.size(), slabs.size() * rows.size(), 2 * op_.channels},
                                         2 * pitch);
    const Index registers = ceil_div(columns.size(), kRegisterLanes);
    // A view needs no room in the UB, so there a batch's one-row slabs go together, as rows a head apart.
    const bool joins_heads = core_.core().uses_views() && rows.size() == 1;
    const Index out_pitch = joins_heads ? op_.var_steps * op_.step_size : op_.channels;
    for (Index slab = slabs.begin, joined = 1; slab < slabs.end; slab += joined) {
      if (joins_heads) joined = std::min(op_.heads - slab % op_.heads, slabs.end - slab);
      const Index count = joined * rows.size();
      const Staged out =
          out_.prepare(tensors_.var, {destination(slab) + within_slab, columns.size(), count, out_pitch});
      const Index to_next = joins_heads && slab + joined < slabs.end
                                ? destination(slab + joined) + within_slab - out.region.offset
                                : 0;
      core_.vector(count * registers * scatter_instructions(op_.has_zero_points),
                   [=, this, first = (slab - slabs.begin) * rows.size()](Agent& unit) {
                     unit.field("the row counter", count, kMaxCounter);
                     unit.field("the register counter", registers, kMaxCounter);
                     const std::byte* in = unit.read(updates.buffer, updates.rows(first, count), kUbBlock);
                     quantizer_(channels_, count, in, updates.region.pitch / 2,
                                unit.write(out.buffer, out.region, kUbBlock), out.region.pitch, to_next);
                   });
      // The store's address came from the scalar pipe.
      core_.set_flag(Pipe::scalar, Pipe::mte3, 0);
      core_.wait_flag(Pipe::scalar, Pipe::mte3, 0);
      out_.store();
    }
    updates_.release();
    if (plan_.reloads_channels) release_channels();
  }

  VectorCore& core_;
  const Scatter& op_;
  const Plan& plan_;
  const Tensors& tensors_;
  const RowQuantizer& quantizer_;
  Slice<Index> slabs_;
  Slice<Index> rows_;
  InputStage indices_;
  InputStage updates_;
  InputStage scales_;
  std::optional<InputStage> zero_points_;
  OutputStage out_;
  Slice<Index> window_{};
  std::optional<Staged> index_rows_;
  RowQuantizer::Channels channels_;
};

void admit_flaws(Device& device, const Plan& plan) {
  const Machine& machine = device.machine();
  if (plan.zero_point_load_bytes != plan.shape.used_zero_point_bytes())
    device.admit_flaw("it loads the zero points with the length of the scales");
  if (plan.chunk_field <= 0) device.admit_flaw("its loop size is not positive");
  if (plan.buffers.total() > machine.memory) device.admit_flaw("its buffers do not fit the unified buffer");
  if (plan.tiles.load_slabs * std::min(plan.tiles.rows, plan.core_rows) > machine.block_count_limit)
    device.admit_flaw("a copy has more blocks than its field holds");
}

void record_paths(const Launch& launch, const Scatter& op, const Plan& plan) {
  static constexpr std::array kModes = {"mode 1", "mode 2", "mode 3", "mode 4", "mode 5", "mode 6"};
  Device& device = launch.device;
  if (launch.planner == Planner::published)
    return device.took(kModes.at(published_tiling(op, device.machine()).mode - 1));
  if (plan.tiles.load_slabs > 1) device.took("several slabs in a load");
  if (plan.tiles.rows < plan.core_rows) device.took("a slab in several tiles");
  if (plan.tiles.columns < op.channels) device.took("a row in several tiles");
  if (plan.slab_groups > 1 && plan.row_parts > 1) device.took("a grid of cores");
}

}  // namespace

void scatter(const Launch& launch, const Scatter& op, std::byte* var) {
  Device& device = launch.device;
  const Plan plan = plan_for(op, launch.planner, device.machine());
  require_valid_indices(op);
  admit_flaws(device, plan);

  std::vector<ByteRange> footprint;
  if (device.is_checked()) {
    record_paths(launch, op, plan);
    for (Index slab = 0; slab < plan.shape.slabs(); ++slab) {
      const Index start = op.destination(slab / op.heads, slab % op.heads);
      footprint.push_back({start, start + op.slab_size()});
    }
  }
  const auto input = [&](const char* name, const TensorView& tensor) {
    return device.input(name, {tensor.data, static_cast<std::size_t>(tensor.size() * tensor.format.bytes())});
  };
  const Tensors tensors{
      device.in_place("var", {var, static_cast<std::size_t>(op.in.var.size())}, std::move(footprint)),
      input("indices", op.in.indices), input("updates", op.in.updates), input("scales", op.in.scales),
      op.in.zero_points ? input("zero_points", *op.in.zero_points) : Buffer{}};
  const RowQuantizer quantizer(op, launch.target);
  launch_vector_cores(device, plan.cores(),
                      [&](VectorCore& core) { ScatterCore(core, op, plan, tensors, quantizer).run(); });
}

}  // namespace exactile
