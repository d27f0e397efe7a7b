#include <cmath>
#include <numeric>

#include "optimized/kernels/plans.hpp"
#include "properties/ops/families.hpp"
#include "properties/ops/plan_json.hpp"
#include "properties/ops/values.hpp"
#include "reference/ops/ops.hpp"

namespace exactile {
namespace {

const Format& half() {
  static const Format format = find_format("float16");
  return format;
}

Decompress decompress_of(const OpCase& c) {
  return describe_decompress(c.tensor("packed"), c.tensor("scale"), c.tensor("bias"),
                             c.choice<Arithmetic>("profile"), c.flag("fused"));
}

OpCase decompress_case(const Shape& shape, Spread spread = Spread::bell, std::uint64_t seed = 1) {
  Random random(seed);
  const Shape groups = {shape[0], shape[1], 1};
  return {"decompress_int4",
          {{"packed", random_codes(find_format("int16"), shape, random)},
           {"scale", random_floats(half(), groups, spread, random)},
           {"bias", random_floats(half(), groups, spread, random)}}};
}

OpCase draw_decompress(Draw& draw) {
  Shape shape = {draw.between(0, 6), draw.between(1, draw.one_of({3, 40})),
                 draw.between(1, draw.one_of({4, 9, 40}))};
  shape[0] *= 4 / std::gcd(4, shape[1] * shape[2]);
  const auto spread = static_cast<Spread>(draw.between(0, 3));
  const std::map<std::string, std::string> attributes = {
      {"profile", name_of(draw.one_of(all_of_enum<Arithmetic>()))},
      {"fused", draw.coin() ? "true" : "false"}};
  return decompress_case(shape, spread, draw.seed()).with(attributes);
}

PlanJson plan_decompress_json(const OpCase& c, Planner planner, const Machine& machine) {
  const DecompressPlan<Index> plan = plan_for(decompress_of(c), planner, machine);
  require_tile_memory(machine, plan.tile_memory());
  PlanJson json = {{"tile_memory", plan.tile_memory()}};
  json.update(mapping_json("words", plan.mapping, plan.workers,
                           [&](Index words, Index worker) { return plan.worker_slice(words, worker); }));
  return json;
}

bool fusing_matters_only_if_the_product_rounds(const OpModel& model, const OpCase& c) {
  OpCase exact = c;
  Tensor& scale = exact.tensors.at("scale");
  // Seven significant bits and a modest exponent leave room for the code's four.
  for (Index i = 0; i < scale.size(); ++i) scale.set(i, scale.at(i) & 0xBFF0);
  return model(exact.with({{"fused", "true"}})) == model(exact.with({{"fused", "false"}}));
}

std::optional<OpCase> case_of_witness(const WitnessValues& values) {
  const Index words = value_or(values, "words", 0);
  return words > 0 && words <= kMaxWitnessElements ? std::optional(decompress_case({1, 1, words}))
                                                   : std::nullopt;
}

Op decompress_op() {
  const std::vector<std::string_view> paths = {"blocks within groups", "blocks across groups", "one rounding",
                                               "two roundings"};
  std::vector<std::string_view> balanced_paths = paths;
  balanced_paths.emplace_back("several vertices on a worker");
  return {
      .name = "decompress_int4",
      .summary = "Graphcore's 4-bit group decompression",
      .source = "huggingface/optimum-graphcore, custom_ops/group_quantize_decompress",
      .family = MachineFamily::ipu,
      .parameters = {{"packed", Parameter::tensor, "int16"},
                     {"scale", Parameter::tensor, "float16"},
                     {"bias", Parameter::tensor, "float16"},
                     {"fused", Parameter::attribute, "false"},
                     {"profile", Parameter::attribute, "ieee"}},
      .paths = {{Planner::balanced, balanced_paths}, {Planner::published, paths}},
      .assumptions = {"A tensor of one group still rounds twice.", "Half subnormals are not flushed."},
      .draw = draw_decompress,
      .outputs = [](const OpCase& c) { return Outputs{{"out", Tensor{half(), decompress_of(c).out_shape}}}; },
      .reference = [](const OpCase& c,
                      Outputs& out) { reference::decompress(decompress_of(c), out.at("out").data()); },
      .kernel = [](const Launch& launch, const OpCase& c,
                   Outputs& out) { decompress(launch, decompress_of(c), out.at("out").data()); },
      .plan = plan_decompress_json,
      .laws = {{"exact-product", "Fused and unfused agree wherever code times scale is exact.",
                fusing_matters_only_if_the_product_rounds}},
      .examples =
          {{"4096x4096", OpExample::real_size, "A 4096 x 4096 weight matrix in groups of 16.",
            [] { return decompress_case({4096, 256, 4}); }},
           {"20-words-a-tile", OpExample::weak_spot, "Upstream splits 20 words as 0, 0, 0, 0, 0, 20.",
            [] { return decompress_case({1472, 5, 4}); }},
           {"dropped-tail",
            OpExample::flaw,
            "With a word count that is not a multiple of 4, upstream's kernel never writes the last outputs.",
            [] { return decompress_case({1, 3, 2}); },
            {Fault::never_written}}},
      .case_of_witness = case_of_witness,
  };
}

Pack pack_of(const OpCase& c) { return describe_pack(c.tensor("x"), c.integer("group_size")); }
PackOutputs pointers_to(Outputs& out) {
  return {out.at("out").data(), out.at("scale").data(), out.at("bias").data()};
}

OpCase pack_case(const char* format, const Shape& shape, Index group_size, Spread spread, Random& random) {
  return {"pack_int4",
          {{"x", random_floats(find_format(format), shape, spread, random)}},
          {{"group_size", std::to_string(group_size)}}};
}

OpCase draw_pack(Draw& draw) {
  const Index group_size = 4 * draw.between(1, 10);
  Shape shape = {draw.between(0, 9), group_size * draw.between(1, 5)};
  shape[0] *= 16 / std::gcd(16, shape[1]);
  const char* format = draw.one_of({"float16", "float32"});
  const auto spread = static_cast<Spread>(draw.one_of({0, 0, 0, 1, 1, 1, 2, 3}));
  Random random(draw.seed());
  OpCase c = pack_case(format, shape, group_size, spread, random);
  // Constant groups, groups a few codes wide, and groups of zeros of both signs.
  Tensor& x = c.tensors.at("x");
  for (Index first = 0; first < x.size(); first += group_size) {
    const Index kind = random.between(0, 9);
    const Code base = kind == 0 ? 0 : x.at(first);
    for (Index i = first; kind < 4 && i < first + group_size; ++i)
      x.set(i, kind == 3 ? random.next() & x.format.sign_bit() : base + random.next() % (kind == 1 ? 1 : 20));
  }
  return c;
}

bool unpacks_within_a_step(const OpModel& model, const OpCase& c) {
  const Tensor& x = c.tensor("x");
  const Outputs packed = model(c);
  const Tensor y =
      model({"decompress_int4",
             {{"packed", packed.at("out")}, {"scale", packed.at("scale")}, {"bias", packed.at("bias")}}})
          .at("out");
  const Index group_size = c.integer("group_size");
  for (Index i = 0; i < x.size(); ++i) {
    const double step = value_at(packed.at("scale"), i / group_size);
    const double reach = std::abs(value_at(packed.at("bias"), i / group_size)) + 15 * step;
    // Half a step, a few roundings to half, and the error of a subnormal scale fifteen times over.
    if (std::isfinite(value_at(y, i)) &&
        std::abs(value_at(y, i) - value_at(x, i)) > step / 2 + reach * 0x1p-8 + 0x1p-20)
      return false;
  }
  return true;
}

Op pack_op() {
  return {
      .name = "pack_int4",
      .summary = "The packer for decompress_int4; it also writes scale.npy and bias.npy",
      .source = "huggingface/optimum-graphcore, quantization/group_quantize.py",
      .family = MachineFamily::ipu,
      .parameters = {{"x", Parameter::tensor, "float16"}, {"group_size", Parameter::attribute, "16"}},
      .paths = {{Planner::balanced, row_paths()}},
      .draw = draw_pack,
      .outputs =
          [](const OpCase& c) {
            const Pack op = pack_of(c);
            return Outputs{{"out", Tensor{find_format("int16"), op.packed_shape}},
                           {"scale", Tensor{half(), op.scale_shape}},
                           {"bias", Tensor{half(), op.scale_shape}}};
          },
      .reference = [](const OpCase& c, Outputs& out) { reference::pack(pack_of(c), pointers_to(out)); },
      .kernel = [](const Launch& launch, const OpCase& c,
                   Outputs& out) { pack(launch, pack_of(c), pointers_to(out)); },
      .plan =
          [](const OpCase& c, Planner, const Machine& machine) {
            const Pack op = pack_of(c);
            return row_plan_json("groups", op.groups,
                                 {op.group_size * op.format.bytes(), op.group_size / 2, 2, 2}, machine);
          },
      .laws = {{"round-trip",
                "Decompressing what was packed comes within half a step, and half's own rounding.",
                unpacks_within_a_step}},
      .examples = {{"1024x1024", OpExample::real_size, "A 1024 x 1024 weight matrix in groups of 16.",
                    [] {
                      Random random(1);
                      return pack_case("float16", {1024, 1024}, 16, Spread::bell, random);
                    }}},
      .shared_planners = {"rows"},
      .steps_at = [](const OpCase&, const std::string& output,
                     Index) { return output == "out" ? Steps::nibbles : Steps::none; },
  };
}

}  // namespace

std::vector<Op> decompress_ops() { return {decompress_op(), pack_op()}; }

}  // namespace exactile
