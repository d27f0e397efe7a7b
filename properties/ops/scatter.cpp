#include <numeric>

#include "optimized/kernels/plans.hpp"
#include "properties/ops/families.hpp"
#include "properties/ops/plan_json.hpp"
#include "properties/ops/values.hpp"
#include "reference/ops/ops.hpp"

namespace exactile {
namespace {

Scatter scatter_of(const OpCase& c) {
  std::optional<TensorView> zero_points;
  if (c.tensors.contains("zero_points")) zero_points = c.tensor("zero_points");
  return describe_scatter({c.tensor("var"), c.tensor("indices"), c.tensor("updates"), c.tensor("scales"),
                           zero_points, c.word("reduce"), c.integer("axis"), c.integer("quant_axis"),
                           c.flag("reciprocal_scale"), c.word("round_mode"),
                           c.choice<Arithmetic>("profile")});
}

struct Types {
  const char* var = "int8";
  const char* indices = "int32";
  const char* updates = "bfloat16";
  const char* scales = "bfloat16";
  const char* zero_points = "bfloat16";  // or null
};

/// Places for every batch that do not overlap. Rank 2 may put several in one batch of var, in any order.
Tensor random_indices(const Format& format, int rank, Index batches, Index steps, Index var_batches,
                      Index var_steps, Random& random) {
  const Index slots = rank == 1 ? 1 : var_steps / steps;
  std::vector<Index> places(rank == 1 ? batches : var_batches * slots);
  std::iota(places.begin(), places.end(), 0);
  for (Index i = 0; rank == 2 && i < batches; ++i)
    std::swap(places[i], places[random.between(i, std::ssize(places) - 1)]);
  const Index slack = var_steps - slots * steps;
  const Index shared_shift = random.between(0, slack);
  std::vector<Code> codes;
  for (Index i = 0; i < batches; ++i) {
    if (rank == 2) codes.push_back(places[i] / slots);
    codes.push_back(rank == 1 ? random.between(0, slack) : places[i] % slots * steps + shared_shift);
  }
  return Tensor::of(format, rank == 1 ? Shape{batches} : Shape{batches, 2}, codes);
}

OpCase case_of(const Shape& var, const Shape& updates, Index axis, int index_rank, const Types& types = {},
               Spread spread = Spread::bell, std::uint64_t seed = 1) {
  Random random(seed);
  const Shape channels = {updates.back()};
  OpCase c{"quant_update_scatter",
           {{"var", random_codes(find_format(types.var), var, random)},
            {"indices", random_indices(find_format(types.indices), index_rank, updates[0], updates[axis],
                                       var[0], var[axis], random)},
            {"updates", random_floats(find_format(types.updates), updates, spread, random)},
            {"scales", random_floats(find_format(types.scales), channels, spread, random)}},
           {{"axis", std::to_string(axis)}}};
  if (types.zero_points == nullptr) return c;
  const Format format = find_format(types.zero_points);
  Tensor& zero_points = c.tensors["zero_points"] = format.is_integer()
                                                       ? random_codes(format, channels, random)
                                                       : random_floats(format, channels, spread, random);
  for (Index i = 0; format.is_integer() && i < zero_points.size(); ++i) {
    if (spread < Spread::finite || i % 2 == 0) zero_points.set(i, random.between(-20, 20));
  }
  return c;
}

OpCase draw_scatter(Draw& draw) {
  const Index rank = draw.one_of({3, 3, 3, 4, 4, 4, 5, 6, 7, 8});
  const Index axis = draw.between(1, rank - 2);
  Shape updates(rank, 1);
  updates.back() = draw.between(1, draw.one_of({4, 40, 300}));
  updates[axis] = draw.between(1, draw.one_of({2, 12, 100}));
  const Index most_elements = draw.one_of({2000, 2000, 20'000, 20'000, 200'000});
  for (Index d = 0; d < rank - 1; ++d) {
    if (d != axis)
      updates[d] = draw.between(
          1, std::clamp<Index>(most_elements / element_count(updates), 1, draw.one_of({2, 6, 80})));
  }
  Shape var = updates;
  var[0] += draw.between(0, 2);
  var[axis] += draw.between(0, updates[axis] + 2);

  Types types{draw.one_of({"int8", "float8_e4m3fn", "float8_e5m2", "hifloat8"}),
              draw.one_of({"int32", "int64"}), draw.one_of({"bfloat16", "float16"}),
              draw.one_of({"bfloat16", "float32"})};
  const bool mixed = draw.between(0, 3) == 3;
  types.zero_points = (std::string_view(types.scales) == "bfloat16") != mixed ? "bfloat16" : "int32";
  const Index zero_points = draw.between(0, 3);
  if (zero_points == 0) types.zero_points = nullptr;

  std::map<std::string, std::string> attributes = {
      {"reciprocal_scale", draw.coin() ? "true" : "false"},
      {"profile", name_of(draw.one_of(all_of_enum<Arithmetic>()))}};
  if (std::string_view(types.var) == "hifloat8") attributes["round_mode"] = draw.one_of({"round", "hybrid"});
  if (draw.coin()) attributes["axis"] = std::to_string(axis - rank);
  const auto index_rank = static_cast<int>(draw.between(1, 2));
  const auto spread = static_cast<Spread>(draw.between(0, 3));
  OpCase c = case_of(var, updates, axis, index_rank, types, spread, draw.seed()).with(attributes);
  if (zero_points == 3 && draw.coin())
    c.tensors["zero_points"] = Tensor::zeros(find_format(types.zero_points), {0});
  return c;
}

Index tiling_key(const Scatter& op, int mode) {
  Index zero_points = 0;
  if (op.has_zero_points && op.in.zero_points) zero_points = op.in.zero_points->format.is_integer() ? 1 : 2;
  const auto round_mode =
      static_cast<Index>(find_name(spellings("rint", "round", "hybrid"), op.in.round_mode, "round_mode"));
  return mode - 1 + 8 * zero_points + (op.in.reciprocal_scale ? 2048 : 0) + 8192 * round_mode;
}

PlanJson plan_json(const OpCase& c, Planner planner, const Machine& machine) {
  const Scatter op = scatter_of(c);
  const ScatterPlan<Index> plan = plan_for(op, planner, machine);
  if (planner == Planner::published) {
    const PublishedScatter<Index> tiling = published_tiling(op, machine);
    return {{"mode", tiling.mode},
            {"tiling_key", tiling_key(op, tiling.mode)},
            {"data", tiling.fields()},
            {"kernel_ub_bytes", plan.buffers.total()}};
  }
  const auto& [indices, updates, scales, zero_points, out] = plan.buffers;
  return {{"cores", plan.cores()},
          {"slab_groups", plan.slab_groups},
          {"row_parts", plan.row_parts},
          {"core_slabs", plan.tiles.core_slabs},
          {"core_rows", plan.core_rows},
          {"load_slabs", plan.tiles.load_slabs},
          {"tile_rows", plan.tiles.rows},
          {"tile_columns", plan.tiles.columns},
          {"index_window", plan.tiles.index_window},
          {"buffers",
           {{"indices", indices},
            {"updates", updates},
            {"scales", scales},
            {"zero_points", zero_points},
            {"out", out}}},
          {"kernel_ub_bytes", plan.buffers.total()}};
}

bool changes_only_its_footprint(const OpModel& model, const OpCase& c) {
  OpCase inverted = c;
  for (std::byte& byte : inverted.tensors.at("var").bytes) byte = ~byte;
  const Tensor a = model(c).at("out");
  const Tensor b = model(inverted).at("out");
  Index written = 0;
  for (Index i = 0; i < a.size(); ++i) {
    written += a.at(i) == b.at(i) ? 1 : 0;
    if (a.at(i) != b.at(i) && a.at(i) != c.tensor("var").at(i)) return false;
  }
  return written == c.tensor("updates").size();
}

bool rank_1_is_rank_2_in_order(const OpModel& model, const OpCase& c) {
  const Tensor& indices = c.tensor("indices");
  if (indices.shape.size() == 2) return true;
  std::vector<Code> pairs;
  for (Index i = 0; i < indices.size(); ++i) pairs.insert(pairs.end(), {static_cast<Code>(i), indices.at(i)});
  OpCase spelt_out = c;
  spelt_out.tensors["indices"] = Tensor::of(indices.format, {indices.size(), 2}, pairs);
  return model(spelt_out) == model(c);
}

std::optional<OpCase> case_of_witness(const WitnessValues& values) {
  Shape shape;
  for (const char* name : {"batches", "heads", "steps", "rows in a step", "channels"})
    shape.push_back(value_or(values, name, 0));
  if (element_count(shape) == 0 || element_count(shape) > kMaxWitnessElements) return std::nullopt;
  const Index entry_bytes = value_or(values, "index entry bytes", 4);
  const Index scale_bytes = value_or(values, "scale bytes", 2);
  const std::array<const char*, 3> zero_point_types = {nullptr, "bfloat16", "int32"};
  const Types types{
      .indices = entry_bytes > 4 ? "int64" : "int32",
      .scales = scale_bytes == 4 ? "float32" : "bfloat16",
      .zero_points = zero_point_types.at(value_or(values, "zero point bytes", scale_bytes) / 2)};
  return case_of(shape, shape, 2, entry_bytes > 8 ? 2 : 1, types);
}

}  // namespace

std::vector<Op> scatter_ops() {
  return {{
      .name = "quant_update_scatter",
      .summary = "Ascend's QuantUpdateScatter: quantize rows into a cache",
      .source = "hicann/ops-nn@e5c3fa93, index/quant_update_scatter",
      .family = MachineFamily::ascend,
      .parameters = {{"var", Parameter::tensor, "int8"},
                     {"indices", Parameter::tensor, "int32"},
                     {"updates", Parameter::tensor, "bfloat16"},
                     {"scales", Parameter::tensor, "bfloat16"},
                     {"zero_points", Parameter::optional_tensor, "bfloat16"},
                     {"reduce", Parameter::attribute, "update"},
                     {"axis", Parameter::attribute, "-2"},
                     {"quant_axis", Parameter::attribute, "-1"},
                     {"reciprocal_scale", Parameter::attribute, "false"},
                     {"round_mode", Parameter::attribute, "rint"},
                     {"profile", Parameter::attribute, "ieee"}},
      .paths = {{Planner::balanced,
                 {"several slabs in a load", "a slab in several tiles", "a row in several tiles",
                  "a grid of cores"}},
                {Planner::published, {"mode 1", "mode 2", "mode 3", "mode 4", "mode 5", "mode 6"}}},
      .assumptions = {"The device's divide is up to 1 ulp from IEEE 754 and its bits are unpublished; the "
                      "reference uses the IEEE quotient.",
                      "Multiply and add keep subnormals and are not fused, and NaN gives 0x00.",
                      "An update may end on var's last step."},
      .draw = draw_scatter,
      .outputs =
          [](const OpCase& c) {
            scatter_of(c);
            return Outputs{{"out", c.tensor("var")}};
          },
      .reference = [](const OpCase& c,
                      Outputs& out) { reference::scatter(scatter_of(c), out.at("out").data()); },
      .reference_with_quotient_error =
          [](const OpCase& c, Outputs& out, int ulps) {
            reference::scatter(scatter_of(c), out.at("out").data(), ulps);
          },
      .kernel = [](const Launch& launch, const OpCase& c,
                   Outputs& out) { scatter(launch, scatter_of(c), out.at("out").data()); },
      .plan = plan_json,
      .laws = {{"footprint", "As many bytes of var change as there are updates, whatever var held.",
                changes_only_its_footprint},
               {"index-ranks", "Rank-1 indices equal rank-2 indices that name the batches in order.",
                rank_1_is_rank_2_in_order}},
      .examples = {{"prefill", OpExample::real_size, "512 steps into a 32 x 8 x 4096 x 128 cache.",
                    [] { return case_of({32, 8, 4096, 128}, {32, 8, 512, 128}, 2, 1); }},
                   {"decode-step", OpExample::real_size, "One step into a 32 x 8 x 4096 x 128 cache.",
                    [] { return case_of({32, 8, 4096, 128}, {32, 8, 1, 128}, 2, 1); }},
                   {"two-byte-rows", OpExample::weak_spot,
                    "Upstream makes 8192 two-byte stores, on 2 of 64 cores.",
                    [] { return case_of({1, 2, 4096, 2}, {1, 2, 4096, 2}, 1, 2); }},
                   {"sliver-of-ub", OpExample::weak_spot, "Upstream uses 512 bytes of the unified buffer.",
                    [] { return case_of({2, 2, 616, 1}, {2, 2, 616, 1}, 1, 1); }},
                   {"long-zero-point-load",
                    OpExample::flaw,
                    "Modes 3 and 5 load bfloat16 zero points with the length of float32 scales, and overrun.",
                    [] {
                      return case_of({1, 1231, 32}, {1, 1231, 32}, 1, 1,
                                     {.updates = "float16", .scales = "float32"});
                    },
                    {Fault::out_of_bounds_read, Fault::out_of_bounds_write}},
                   {"short-zero-point-load",
                    OpExample::flaw,
                    "Modes 3 and 5 load int32 zero points with the length of bfloat16 scales, and use the "
                    "rest unread.",
                    [] { return case_of({1, 1231, 32}, {1, 1231, 32}, 1, 1, {.zero_points = "int32"}); },
                    {Fault::uninitialised_read}}},
      .case_of_witness = case_of_witness,
  }};
}

}  // namespace exactile
