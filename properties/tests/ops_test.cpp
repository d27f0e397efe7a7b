#include <cmath>
#include <nlohmann/json.hpp>

#include "core/tensor_file.hpp"
#include "core/tests/support.hpp"
#include "properties/ops/op_json.hpp"
#include "properties/ops/values.hpp"
#include "properties/suite/op_checks.hpp"
#include "properties/suite/proof_checks.hpp"
#include "properties/suite/suite.hpp"
#include "properties/tests/op_support.hpp"
#include "reference/arithmetic.hpp"

namespace exactile {
namespace {

TEST(Catalogue, EveryOpHasEveryPart) {
  for (const Op& op : all_ops()) {
    EXPECT_TRUE(op.draw && op.outputs && op.reference && op.kernel && op.plan && !op.laws.empty()) << op.name;
    EXPECT_NE(std::ranges::count(op.examples, OpExample::real_size, &OpExample::purpose), 0) << op.name;
    for (const auto& [planner, paths] : op.paths) {
      const auto is_about_it = [part = "/" + name_of(planner)](const proofs::PlannerProof& proof) {
        return proof.name.find(part) != std::string::npos;
      };
      EXPECT_TRUE(!paths.empty() && std::ranges::any_of(proofs_of(op), is_about_it)) << op.name;
    }
  }
}

TEST(Catalogue, RefusesAnOpThatIsIncompleteTakenOrLate) {
  Op op = find_op("pack_int4");
  EXPECT_THAT([&] { register_op({.name = "mine"}); }, IsRefused("needs draw"));
  EXPECT_THAT([&] { register_op(op); }, IsRefused("already an op"));
  op.name = "my/op";
  EXPECT_THAT([&] { register_op(op); }, IsRefused("lower-case letters"));
  op.name = "mine";
  EXPECT_THAT([&] { register_op(op, proofs_of(op)); }, IsRefused("must start with 'mine/'"));
  EXPECT_THAT([&] { register_op(op); }, IsRefused("before the catalogue is first read"));
}

TEST(Arithmetic, EqualsTheHostsIeeeAndItsUnboundedSelf) {
  const reference::Floats f32("float32");
  Random random(1);
  for (const Spread spread : {Spread::bell, Spread::ties, Spread::anything}) {
    const Tensor operands = random_floats(f32.format(), {30'000}, spread, random);
    for (std::int64_t i = 0; i + 2 < operands.size(); ++i) {
      const auto [a, b, c] = std::array{operands.at(i), operands.at(i + 1), operands.at(i + 2)};
      const auto value = [](Code code) { return std::bit_cast<float>(static_cast<std::uint32_t>(code)); };
      const auto code = [](float x) -> Code {
        return std::isnan(x) ? 0x7FC00000 : std::bit_cast<std::uint32_t>(x);
      };
      const std::array hosts = {value(a) / value(b), value(a) * value(b), value(a) + value(b),
                                value(a) - value(b)};
      for (const Operation operation : all_of_enum<Operation>())
        ASSERT_EQ(f32.apply(operation, a, b), code(hosts.at(static_cast<std::size_t>(operation))));
      ASSERT_EQ(f32.fused_multiply_add(a, b, c), code(std::fma(value(a), value(b), value(c))));
      ASSERT_EQ(f32.fused_multiply_add(a, b, c), f32.fused_multiply_add_unbounded(a, b, c));
    }
  }
}

TEST(Decompress, TransposesNibblesAndRoundsTwice) {
  OpCase c{"decompress_int4",
           {{"packed", tensor_of("int16", {1, 1, 4}, {0xC840, 0xD951, 0xEA62, 0xFB73})},
            {"scale", tensor_of("float16", {1, 1, 1}, {0x3C00})},
            {"bias", tensor_of("float16", {1, 1, 1}, {0})}}};
  const Tensor counted = on_every_engine(c);
  for (int i = 0; i < 16; ++i) EXPECT_EQ(value_at(counted, i), i);
  c.tensors["scale"].set(0, 0x3C01);
  c.tensors["bias"].set(0, 0xC200);
  EXPECT_EQ(on_every_engine(c).at(3), 0x1C00);
  EXPECT_EQ(on_every_engine(c.with({{"fused", "true"}})).at(3), 0x1A00);
}

TEST(Decompress, FusedRoundsOnceWhereFloat32WouldRoundTwice) {
  // 3 · 1025 is halfway between two halves, and only the bias of -2^-24 says which.
  const OpCase c{"decompress_int4",
                 {{"packed", tensor_of("int16", {1, 1, 4}, {3, 0, 0, 0})},
                  {"scale", tensor_of("float16", {1, 1, 1}, {0x6401})},
                  {"bias", tensor_of("float16", {1, 1, 1}, {0x8001})}},
                 {{"fused", "true"}}};
  EXPECT_EQ(value_at(on_every_engine(c), 0), 3074);
}

TEST(Pack, IsSafeOnConstantAndTinyGroups) {
  const OpCase c{
      "pack_int4",
      {{"x", floats_of({4, 4}, {5, 5, 5, 5, 0, 0x1p-20F, 0, 0, 1000.3F, 1001, 1001, 1001, 0, 15, 7.5, 8.5})}},
      {{"group_size", "4"}}};
  EXPECT_EQ(codes_of(on_every_engine(c)), (std::vector<Code>{0x0000, 0xFFF0, 0x8F00, 0x8F00}));
  OpCase too_wide = c;
  too_wide.tensors["x"] = floats_of({1, 16}, {0, 0, 0, 0, -40000, 40000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  EXPECT_THAT([&] { run_native(find_op(c.op), too_wide, {host_machine()}); }, IsRefused("group 1 of x"));
}

TEST(Broadcast, DividesTrulyAndFollowsTheProfile) {
  const OpCase c{"broadcast_inner", {{"data", floats_of({2}, {5, 0x1p-126F})}, {"b", floats_of({1}, {3})}}};
  EXPECT_EQ(codes_of(on_every_engine(c)), (std::vector<Code>{0x3FD55555, 0x002AAAAB}));
  EXPECT_EQ(on_every_engine(c.with({{"profile", "ipu"}})).at(1), 0);
  const OpCase half{
      "broadcast_inner",
      {{"data", tensor_of("float16", {2}, {0x7BFF, 0x7C00})}, {"b", tensor_of("float16", {1}, {0x3800})}}};
  EXPECT_EQ(codes_of(on_every_engine(half)), (std::vector<Code>{0x7C00, 0x7C00}));
  EXPECT_EQ(codes_of(on_every_engine(half.with({{"profile", "ipu"}}))), (std::vector<Code>{0x7BFF, 0x7C00}));
  EXPECT_EQ(codes_of(on_every_engine(half.with({{"profile", "ipu-nanoo"}}))),
            (std::vector<Code>{0x7E00, 0x7C00}));
}

TEST(Broadcast, IsCostedByUpstreamsFormula) {
  const OpCase c{"broadcast_inner",
                 {{"data", Tensor::zeros(find_format("float32"), {28})},
                  {"b", Tensor::zeros(find_format("float32"), {4})}}};
  const Op& op = find_op(c.op);
  EXPECT_EQ(run_simulator(op, c, {default_machine(op), Planner::published}).report.makespan,
            132 + 6 * (10 + 2 * (6 * 2 + 5)));
}

TEST(Rowwise, MatchesGlowsOwnRows) {
  const auto packed = [](const char* layout, std::initializer_list<float> row) {
    return codes_of(on_every_engine(
        {"rowwise_quantize", {{"x", floats_of({1, std::ssize(row)}, row)}}, {{"layout", layout}}}));
  };
  EXPECT_EQ(packed("uint8_fused", {0, .5, 2.5, 255}),
            (std::vector<Code>{0, 1, 3, 0xFF, 0, 0, 0x80, 0x3F, 0, 0, 0, 0}));
  EXPECT_EQ(packed("uint4_fused_fp16", {0, .5, 2.5, 15}), (std::vector<Code>{0x10, 0xF3, 0, 0x3C, 0, 0}));
  EXPECT_EQ(packed("uint8_fused", {.1F, .1F}),
            (std::vector<Code>{0, 0, 0, 0, 0x80, 0x3F, 0xCD, 0xCC, 0xCC, 0x3D}));
  EXPECT_EQ(packed("uint4_fused_fp16", {.1F, .1F}), (std::vector<Code>{0, 0, 0x3C, 0x66, 0x2E}));
  const OpCase widen{"rowwise_convert",
                     {{"x", tensor_of("uint8", {1, 7}, {0x21, 0x43, 0x65, 0, 0x3C, 0, 0xC0})}},
                     {{"from", "uint4_fused_fp16"}, {"to", "uint8_fused"}}};
  EXPECT_EQ(codes_of(on_every_engine(widen)),
            (std::vector<Code>{1, 2, 3, 4, 5, 6, 0, 0, 0x80, 0x3F, 0, 0, 0, 0xC0}));
}

TEST(Rowwise, ReproducesPyTorch) {
  int cases = 0;
  for (const auto& entry : std::filesystem::directory_iterator(Path(__FILE__).parent_path() / "rowwise")) {
    const std::string path = entry.path();
    if (!path.ends_with("_input.npy")) continue;
    ++cases;
    const std::string stem = path.substr(0, path.rfind('_'));
    const std::map<std::string, std::string> attributes = {
        {"profile", "pytorch"},
        {"layout", entry.path().filename().string()[1] == '8' ? "uint8_fused" : "uint4_fused_fp16"}};
    const Tensor packed = read_tensor(stem + "_packed.npy");
    EXPECT_TRUE(on_every_engine({"rowwise_quantize", {{"x", read_tensor(path)}}, attributes}) == packed)
        << stem;
    Tensor unpacked = read_tensor(stem + "_unpacked.npy");
    for (std::int64_t i = 0; i < unpacked.size(); ++i) {
      if (unpacked.format.is_nan(unpacked.at(i))) unpacked.set(i, unpacked.format.nan_code());
    }
    EXPECT_TRUE(on_every_engine({"rowwise_dequantize", {{"x", packed}}, attributes}) == unpacked) << stem;
  }
  EXPECT_EQ(cases, 20);
}

TEST(Scatter, DividesThenAddsThenRounds) {
  const OpCase c{"quant_update_scatter",
                 {{"var", Tensor::zeros(find_format("int8"), {1, 2, 4})},
                  {"indices", tensor_of("int32", {1}, {1})},
                  {"updates", tensor_of("float16", {1, 1, 4},
                                        {0x3800, 0x51B0, 0xFE00, 0xFC00})},  // 0.5, 45.5, NaN, -inf
                  {"scales", floats_of({4}, {1, 7, 1, 1})},
                  {"zero_points", tensor_of("int32", {4}, {1, 0, 9, 0})}}};
  EXPECT_EQ(codes_of(on_every_engine(c)), (std::vector<Code>{0, 0, 0, 0, 2, 6, 0, 0x80}));
}

TEST(OpChecks, ThreadedNativeEngineAgrees) {
  EXPECT_EQ(verdict_of(run_checks(all_checks(), {"op/*/balanced", "op/*/published"}, {.seed = 2})),
            Verdict::conforms);
}

Result run_faulty(const char* name, const std::string& check, const std::function<void(Op&)>& plant) {
  Op op = find_op(name);
  plant(op);
  return run_checks(op_checks(op, reference_model), {fmt::format("op/{}/{}", name, check)}, {}).at(0);
}

TEST(OpChecks, FailAKernelThatIsWrongAndShrinkTheCase) {
  const auto multiplies = [](Op& op) {
    op.kernel = [](const Launch& launch, const OpCase& c, Outputs& out) {
      find_op(c.op).kernel(launch, c.with({{"operation", "multiply"}}), out);
    };
  };
  const Result result = run_faulty("broadcast_inner", "balanced", multiplies);
  ASSERT_EQ(result.status, Status::fail);
  const auto saved = nlohmann::json::parse(result.findings.at(0).replay);
  EXPECT_LE(saved_op_case(saved).first.tensor("data").size(), 2);
  EXPECT_EQ(replay_op(saved).status, Status::pass) << "the real kernel is sound on it";
  EXPECT_EQ(run_faulty("broadcast_inner", "b-of-3", multiplies).status, Status::fail);
}

TEST(OpChecks, FailAPathThatIsNeverReached) {
  EXPECT_EQ(run_faulty("pack_int4", "balanced",
                       [](Op& op) { op.paths[Planner::balanced].emplace_back("a third way"); })
                .findings.at(0)
                .cause,
            "path-not-reached");
}

TEST(OpChecks, FailWhenThePlannersAreSwapped) {
  const auto swapped = [](Op& op) {
    op.kernel = [](const Launch& launch, const OpCase& c, Outputs& out) {
      find_op(c.op).kernel(
          {launch.device, launch.planner == Planner::balanced ? Planner::published : Planner::balanced}, c,
          out);
    };
  };
  EXPECT_EQ(run_faulty("decompress_int4", "never-worse", swapped).status, Status::fail);
  EXPECT_EQ(run_faulty("decompress_int4", "20-words-a-tile", swapped).status, Status::fail);
  EXPECT_EQ(run_faulty("broadcast_inner", "stray-load", swapped).status, Status::fail);
}

TEST(OpChecks, EveryLawFailsOnAnErraticModel) {
  for (const Op& op : all_ops()) {
    const OpModel erratic = [calls = std::make_shared<int>()](const OpCase& c) {
      Outputs outputs = reference_model(c);
      Bytes& bytes = outputs.at("out").bytes;
      if (++*calls % 3 == 0 && bytes.size() > 1) bytes[1] ^= std::byte{0x38};
      return outputs;
    };
    for (const Result& result : run_checks(op_checks(op, erratic), {"law"}, {}))
      EXPECT_EQ(result.status, Status::fail) << result.id;
  }
}

TEST_F(UpstreamVectors, TheScatterTilerIsReproduced) {
  const Op& op = find_op("quant_update_scatter");
  int cases = 0;
  for (const char* file : {"ascend/qus_upstream_cases.json", "ascend/qus_tiling_vectors.json"}) {
    const auto vectors = nlohmann::json::parse(text(file));
    for (const auto& entry : vectors["cases"]) {
      ++cases;
      nlohmann::json computed;
      try {
        Machine machine = default_machine(op);
        const OpCase c = shapes_case(op, entry["input"], machine);
        computed = op.plan(c, Planner::published, machine);
      } catch (const InputError& refusal) {
        EXPECT_THAT(refusal.what(), testing::StartsWith("rule "));
      }
      EXPECT_EQ(computed, entry["computed"]) << entry["input"];
    }
  }
  EXPECT_EQ(cases, 262);
}

}  // namespace
}  // namespace exactile
