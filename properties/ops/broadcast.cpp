#include "optimized/kernels/plans.hpp"
#include "properties/ops/families.hpp"
#include "properties/ops/plan_json.hpp"
#include "properties/ops/values.hpp"
#include "reference/arithmetic.hpp"
#include "reference/ops/ops.hpp"

namespace exactile {
namespace {

std::vector<BroadcastRow> rows_of(const Tensor& worklist) {
  require(worklist.format.is_integer() && worklist.shape.size() == 2 && worklist.shape[1] == 2 &&
              worklist.size() == element_count(worklist.shape),
          "worklist must be rows of two whole numbers, L and k");
  std::vector<BroadcastRow> rows;
  const auto number = [&](Index i) {
    return static_cast<Index>(std::clamp(value_at(worklist, i), -1.0, 0x1p60));
  };
  for (Index i = 0; i < worklist.size(); i += 2) rows.push_back({number(i), number(i + 1)});
  return rows;
}

Broadcast broadcast_of(const OpCase& c) {
  const auto operation = c.choice<Operation>("operation");
  const auto arithmetic = c.choice<Arithmetic>("profile");
  if (!c.tensors.contains("worklist"))
    return describe_broadcast(c.tensor("data"), c.tensor("b"), operation, arithmetic, c.integer("slices"));
  require(c.integer("slices") == 1, "slices is for the 1D form, and worklist for the 2D; give one of them");
  return describe_broadcast_2d(c.tensor("data"), c.tensor("b"), rows_of(c.tensor("worklist")), operation,
                               arithmetic);
}

OpCase case_of(const char* format, Index size, Index b_size, Spread spread = Spread::bell,
               std::uint64_t seed = 1) {
  Random random(seed);
  return {"broadcast_inner",
          {{"data", random_floats(find_format(format), {size}, spread, random)},
           {"b", random_floats(find_format(format), {b_size}, spread, random)}}};
}

Tensor worklist_of(const std::vector<BroadcastRow>& rows) {
  std::vector<Code> numbers;
  for (const auto& [length, blocks] : rows)
    numbers.insert(numbers.end(), {static_cast<Code>(length), static_cast<Code>(blocks)});
  return Tensor::of(find_format("int64"), {std::ssize(rows), 2}, numbers);
}

OpCase draw_broadcast(Draw& draw) {
  const auto draw_row = [&] {
    const Index length = draw.between(1, draw.one_of({4, 4, 20, 70, 600}));
    return BroadcastRow{length, draw.between(0, length > 70 ? 4 : draw.one_of({8, 30, 120}))};
  };
  const bool is_2d = draw.coin();
  std::vector<BroadcastRow> rows(draw.between(1, draw.one_of({2, 12})), draw_row());
  if (is_2d) std::generate(rows.begin() + 1, rows.end(), draw_row);
  Index size = 0;
  Index b_size = 0;
  for (const auto& [length, blocks] : rows) {
    size += length * blocks;
    b_size += length;
  }
  const std::map<std::string, std::string> attributes = {
      {"operation", name_of(draw.one_of(all_of_enum<Operation>()))},
      {"profile", name_of(draw.one_of(all_of_enum<Arithmetic>()))},
      {"in_place", draw.coin() ? "true" : "false"},
      {"slices", std::to_string(is_2d ? 1 : rows.size())}};
  const char* format = draw.one_of({"float32", "float16"});
  const auto spread = static_cast<Spread>(draw.between(0, 3));
  OpCase c = case_of(format, size, b_size, spread, draw.seed()).with(attributes);
  if (is_2d) c.tensors["worklist"] = worklist_of(rows);
  return c;
}

Outputs outputs_of(const OpCase& c) {
  broadcast_of(c);
  const Tensor& data = c.tensor("data");
  return {{"out", c.flag("in_place") ? data : Tensor{data.format, data.shape}}};
}

void kernel(const Launch& launch, const OpCase& c, Outputs& out) {
  Broadcast op = broadcast_of(c);
  if (c.flag("in_place")) op.data = out.at("out").data();
  broadcast(launch, op, out.at("out").data());
}

PlanJson plan_json(const OpCase& c, Planner planner, const Machine& machine) {
  const Broadcast op = broadcast_of(c);
  if (!op.worklist.empty()) {
    const WorklistPlan<Index> plan = worklist_plan_for(op, planner, machine);
    return mapping_json("worklist rows", plan.mapping, plan.workers,
                        [&](Index rows, Index worker) { return plan.worker_rows(rows, worker); });
  }
  const BroadcastPlan<Index> plan = plan_for(op, c.flag("in_place"), planner, machine);
  PlanJson json = {{"tile_memory", plan.tile_memory()},
                   {"tiles_used", plan.tiles()},
                   {"vertex_slices", plan.vertex_slices},
                   {"vertex_blocks", plan.vertex_blocks},
                   {"tiles", PlanJson::array()}};
  for (Index tile = 0; tile < plan.tiles(); ++tile) {
    const Slice<Index> blocks = plan.blocks_of(tile % plan.block_groups);
    PlanJson entry = {{"slices", slice_json(plan.slices_of(tile / plan.block_groups))},
                      {"blocks", slice_json(blocks)}};
    for (Index worker = 0; worker < plan.workers; ++worker) {
      entry["workers"].push_back(
          slice_json(plan.worker_blocks(std::min(blocks.size(), plan.vertex_blocks), worker), blocks.begin));
    }
    json["tiles"].push_back(entry);
  }
  return json;
}

bool is_the_definition_on_unbounded_integers(const OpModel& model, const OpCase& c) {
  const Broadcast op = broadcast_of(c);
  const reference::Floats floats(op.format.name, op.arithmetic);
  const Tensor out = model(c).at("out");
  const BroadcastRow first = op.worklist.empty() ? op.row : op.worklist.front();
  for (Index i = 0; i < first.length * first.blocks; ++i) {
    if (out.at(i) !=
        floats.apply_unbounded(op.operation, c.tensor("data").at(i), c.tensor("b").at(i % first.length)))
      return false;
  }
  return true;
}

bool slices_are_rows(const OpModel& model, const OpCase& c) {
  const Broadcast op = broadcast_of(c);
  if (!op.worklist.empty()) return true;
  OpCase as_rows = c.with({{"slices", "1"}});
  as_rows.tensors["worklist"] = worklist_of(std::vector(op.slices, op.row));
  return model(as_rows) == model(c);
}

std::optional<OpCase> case_of_witness(const WitnessValues& values) {
  const Index b_size = value_or(values, "slices", 0) * value_or(values, "length", 1);
  const Index blocks = value_or(values, "blocks", 1);
  if (b_size == 0 || blocks > kMaxWitnessElements / b_size) return std::nullopt;
  return case_of(value_or(values, "element bytes", 4) == 4 ? "float32" : "float16", b_size * blocks, b_size)
      .with({{"slices", std::to_string(values.at("slices"))}});
}

}  // namespace

std::vector<Op> broadcast_ops() {
  const std::vector<std::string_view> paths = {"1D",
                                               "1D in place",
                                               "2D",
                                               "2D in place",
                                               "odd length",
                                               "even length",
                                               "several slices in a vertex",
                                               "several vertices on a tile",
                                               "a slice on several tiles",
                                               "a 2D row cut at the repeat limit"};
  return {{
      .name = "broadcast_inner",
      .summary = "Poplibs' broadcast divide, multiply, add and subtract",
      .source = "graphcore/poplibs 3.4, the BroadcastVectorInner codelets",
      .family = MachineFamily::ipu,
      .parameters = {{"data", Parameter::tensor, "float32"},
                     {"b", Parameter::tensor, "float32"},
                     {"worklist", Parameter::optional_table},
                     {"operation", Parameter::attribute, "divide"},
                     {"slices", Parameter::attribute, "1"},
                     {"in_place", Parameter::attribute, "false"},
                     {"profile", Parameter::attribute, "ieee"}},
      .paths = {{Planner::balanced, paths}, {Planner::published, paths}},
      .assumptions = {"Under the ipu profiles, float32 division flushes subnormal operands and results, and "
                      "the other operations do not.",
                      "Add, subtract and multiply split and cost as divide does.",
                      "Upstream's host-side mapping is not modelled: published tiles by our grid, with "
                      "upstream's 128-byte minimum."},
      .draw = draw_broadcast,
      .outputs = outputs_of,
      .reference = [](const OpCase& c,
                      Outputs& out) { reference::broadcast(broadcast_of(c), out.at("out").data()); },
      .reference_with_quotient_error =
          [](const OpCase& c, Outputs& out, int ulps) {
            reference::broadcast(broadcast_of(c), out.at("out").data(), ulps);
          },
      .kernel = kernel,
      .plan = plan_json,
      .laws = {{"unbounded", "The first row is the operation on unbounded integers, rounded once.",
                is_the_definition_on_unbounded_integers},
               {"slices-are-rows", "The 1D form equals the 2D form with a row for each slice.",
                slices_are_rows}},
      .examples = {{"b-of-128", OpExample::real_size, "4M floats divided by 128.",
                    [] { return case_of("float32", 1 << 22, 128); }},
                   {"b-of-3", OpExample::real_size, "3M halves divided by 3.",
                    [] { return case_of("float16", 3 << 20, 3); }},
                   {"stray-load",
                    OpExample::flaw,
                    "With several slices, a worker that has no blocks reads the 4 bytes past the data.",
                    [] { return case_of("float32", 8, 4).with({{"slices", "2"}}); },
                    {Fault::out_of_bounds_read}}},
      .case_of_witness = case_of_witness,
  }};
}

}  // namespace exactile
