#include "core/tests/support.hpp"
#include "proofs/rounding_proof.hpp"
#include "proofs/scatter_claims.hpp"

namespace exactile::proofs {
namespace {

enum class Planted {
  none,
  floor_for_each,
  floor_for_cores,
  ceiling_overshoots,
  first_core_starts_late,
  end_not_clamped,
  end_one_short,
  begin_one_early,
  grain_ignored,
  one_core_too_many,
  empty_last_core,
  second_buffer_forgotten,
  output_forgotten,
  scratch_forgotten,
  padding_forgotten,
  tile_rounded_up,
  bytes_for_elements,
  tail_off_by_one,
  tail_dropped,
  times_rounded_up,
  tile_can_be_zero,
  no_cap_for_narrow_field,
  cap_one_too_high,
  offset_in_32_bits,
  multiply_before_divide,
  divides_by_cores_less_one,
};
constexpr int kFaults = static_cast<int>(Planted::divides_by_cores_less_one);

/// An element-wise tiler with a switch for each fault. Floats come in and halves go out, both
/// double-buffered.
template <class I>
struct Tiler {
  Planted fault;
  I elements;
  I cores;
  I ub;

  bool has(Planted planted) const { return fault == planted; }
  I each() const {
    const I grain = has(Planted::grain_ignored) ? 1 : 16;
    const I grains = ceil_div(elements, grain);
    if (has(Planted::floor_for_each)) return greater<I>(1, grains / cores) * grain;
    if (has(Planted::multiply_before_divide)) return ceil_div<I>(grains * ub, cores * ub) * grain;
    return ceil_div<I>(grains, has(Planted::divides_by_cores_less_one) ? cores - 1 : cores) * grain;
  }
  I used() const {
    if (has(Planted::floor_for_cores)) return greater<I>(1, elements / each());
    if (has(Planted::ceiling_overshoots)) return (elements + each()) / each();
    if (has(Planted::empty_last_core)) return cores;
    return ceil_div(elements, each()) + (has(Planted::one_core_too_many) ? 1 : 0);
  }
  Slice<I> slice(const I& core) const {
    Slice<I> s = stepped(elements, each(), core);
    if (has(Planted::first_core_starts_late)) s.begin = greater<I>(s.begin, 16);
    if (has(Planted::end_not_clamped)) s.end = (core + 1) * each();
    if (has(Planted::end_one_short)) s.end -= 1;
    if (has(Planted::begin_one_early)) s.begin = greater<I>(0, s.begin - 16);
    if (has(Planted::offset_in_32_bits)) s.begin = wrap_unsigned(s.begin, 32);
    return s;
  }
  I tile() const {
    const int bytes = has(Planted::bytes_for_elements) ? 2 : 4 + (has(Planted::output_forgotten) ? 0 : 2);
    const I room = (ub - (has(Planted::scratch_forgotten) ? 0 : 256)) /
                   (has(Planted::second_buffer_forgotten) ? bytes : 2 * bytes);
    I fitted = room / 16 * 16;
    if (has(Planted::padding_forgotten)) fitted = room;
    if (has(Planted::tile_rounded_up)) fitted = round_up(room, 16);
    if (has(Planted::tile_can_be_zero)) fitted = room / 512 * 512;
    if (has(Planted::no_cap_for_narrow_field)) return fitted;
    return lesser<I>(fitted, (has(Planted::cap_one_too_high) ? 256 : 255) * 64);
  }
  I times(const I& size) const {
    return has(Planted::times_rounded_up) ? ceil_div(size, tile()) : size / tile();
  }
  I tail(const I& size) const {
    return has(Planted::tail_dropped) ? I(0) : size % tile() + (has(Planted::tail_off_by_one) ? 1 : 0);
  }
};

Report prove_tiler(Planted fault) {
  return prove([=](auto& c) {
    using I = IntOf<decltype(c)>;
    const Tiler<I> tiler{fault, c.input("elements", 1, kMaxTensor), c.input("cores", 1, 1024),
                         c.input("ub", 1024, 1 << 24)};
    const I tile = tiler.tile();
    check_capacity(c, "the UB", {4 * tile, 4 * tile, 2 * tile, 2 * tile, 256}, 32, tiler.ub);
    check_field(c, "the repeat count", ceil_div(tile, 64), 255);
    check_loop(c, "tile", tiler.each(), tile, tiler.times(tiler.each()), tiler.tail(tiler.each()));
    c.check("only cores that exist are used", tiler.used() <= tiler.cores);
    const Slice<I> slice = tiler.slice(check_coverage(c, "core", tiler.elements, tiler.used(),
                                                      [&](const I& core) { return tiler.slice(core); }));
    c.check("no core is launched for nothing", slice.size() >= 1);
    check_aligned(c, "a core's first output", 2 * slice.begin, 32);
  });
}

TEST(PlantedFaults, TheSoundTilerIsProved) {
  EXPECT_THAT(to_string(prove_tiler(Planted::none)), testing::StartsWith("proved"));
}

class PlantedFault : public testing::TestWithParam<int> {};

TEST_P(PlantedFault, IsRefuted) {
  EXPECT_THAT(to_string(prove_tiler(static_cast<Planted>(GetParam()))), testing::StartsWith("refuted"));
}

INSTANTIATE_TEST_SUITE_P(Each, PlantedFault, testing::Range(1, kFaults + 1));

/// The claims that the shipped scatter planners must meet, against a real plan with one thing changed.
template <class Damage>
void expect_refuted(const std::string& claim, Damage damage) {
  const Report report = prove([=](auto& c) {
    using I = IntOf<decltype(c)>;
    const ScatterShape<I> shape{1,   c.input("heads", 1, 8), c.input("steps", 1, 8192), 1, 40, 1, 1, 4, 2, 2,
                                true};
    const VectorMachine<I> machine{4, 1 << 20, 4095, 2'097'151};
    ScatterPlan<I> plan = plan_balanced_scatter<I>(shape, machine, {1, 1, 8192, 40, 1});
    damage(plan);
    check_scatter_grid(c, plan, machine.cores);
    check_scatter_buffers(c, plan, machine.ub);
    check_scatter_fields(c, plan, machine);
  });
  EXPECT_THAT(to_string(report), testing::HasSubstr("refuted: " + claim));
}

TEST(PlantedFaults, InAShippedPlanAreRefuted) {
  expect_refuted("the grid uses only", [](auto& plan) { plan.row_parts += 1; });
  expect_refuted("the cores cover every slab", [](auto& plan) { plan.tiles.core_slabs += 1; });
  expect_refuted("the cores cover every row", [](auto& plan) { plan.core_rows -= 1; });
  expect_refuted("a buffer holds the results", [](auto& plan) { plan.buffers.out -= 32; });
  expect_refuted("the buffers fit", [](auto& plan) { plan.buffers.updates *= 2; });
  expect_refuted("each copy is of rows", [](auto& plan) { plan.tiles.load_slabs = 2; });
  expect_refuted(kBlockCount, [](auto& plan) { plan.tiles.rows *= 2; });
}

TEST(PlantedFaults, InAScaleRuleAreRefuted) {
  const MxElement& element = element_of(MxFormat::mxint8);
  for (const ScaleRule rule : all_of_enum<ScaleRule>()) {
    const MxRecipe sound = make_mx_recipe(element, rule);
    EXPECT_TRUE(prove_mx_scale(element, rule, sound).proved());
    EXPECT_FALSE(prove_mx_scale(element, rule, {sound.addend + 1, sound.max_exponent}).refutations.empty());
    EXPECT_FALSE(prove_mx_scale(element, rule, {sound.addend, sound.max_exponent + 1}).refutations.empty());
  }
}

}  // namespace
}  // namespace exactile::proofs
