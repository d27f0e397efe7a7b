#include "core/error.hpp"
#include "core/numbers.hpp"
#include "properties/fuzz/targets.hpp"
#include "properties/ops/tiler.hpp"

namespace exactile {
namespace {

constexpr const char* kPast31 = "more than 2^31 elements";
constexpr const char* kPast32 = "more than 2^32 elements";
constexpr const char* kEveryCore = "every core used";

TilerCase draw_case(Draw& draw, const Machine& machine, const TilerLimits& limits) {
  TilerCase c{Shape(draw.between(limits.least_rank, limits.most_rank)), draw.one_of(limits.element_bytes),
              machine};
  const std::int64_t capacity = machine.memory / c.element_bytes;
  for (const std::int64_t edge : {machine.cores, capacity, capacity / 2, machine.cores * capacity,
                                  machine.block_count_limit, machine.block_bytes_limit / c.element_bytes})
    draw.hint(edge);
  std::int64_t room = limits.max_elements;
  for (std::int64_t& extent : c.shape) {
    extent = draw.between(limits.min_extent, std::max(room, limits.min_extent));
    room /= std::max<std::int64_t>(extent, 1);
  }
  return c;
}

void add_features(Features& features, const TilerCase& c, const nlohmann::json& plan) {
  const std::int64_t elements = element_count(c.shape);
  const nlohmann::json& cores = plan["cores"];
  features.add("elements", size_class(elements));
  features.add("residue", c.element_bytes, c.shape.back() * c.element_bytes % c.machine.alignment());
  features.add("cores", size_class(std::ssize(cores)), c.shape.size());
  features.add("notes", plan.value("notes", nlohmann::json()).dump().substr(0, 200));
  if (elements > std::int64_t{1} << 31) features.add(kPast31);
  if (elements > std::int64_t{1} << 32) features.add(kPast32);
  if (std::ssize(cores) == c.machine.cores) features.add(kEveryCore);
  if (cores.empty()) return;
  for (const nlohmann::json* core : {&cores.front(), &cores.back()}) {
    const nlohmann::json buffers = core->value("buffers", nlohmann::json::array());
    features.add("copies", core == &cores.front(),
                 std::min<std::size_t>(core->value("copies", nlohmann::json()).size(), 8));
    for (std::size_t i = 0; i < std::min<std::size_t>(buffers.size(), 8); ++i)
      features.add("buffer", i, size_class(buffers[i]["bytes"]));
  }
}

}  // namespace

TilerLimits TilerLimits::of(const std::map<std::string, std::string>& keys) {
  TilerLimits limits;
  for (const auto& [key, text] : keys) {
    const std::size_t which =
        find_name(spellings("rank", "max_elements", "min_extent", "element_bytes"), key, "key");
    const auto [least, most] = std::array<std::pair<std::int64_t, std::int64_t>, 4>{
        {{1, 8},
         {1, kMaxElements >> 4},
         {0, 1},
         {1, 16}}}.at(which);
    const std::int64_t value = parse_number<std::int64_t>(text).value_or(-1);
    require(value >= least && value <= most, "{} must be a whole number from {} to {}", key, least, most);
    if (which == 0) limits.least_rank = limits.most_rank = value;
    if (which == 1) limits.max_elements = value;
    if (which == 2) limits.min_extent = value;
    if (which == 3) limits.element_bytes = {value};
  }
  return limits;
}

FuzzTarget tiler_target(const Program& program, const Machine& machine, const TilerLimits& limits) {
  FuzzTarget target{
      .result = {.id = "tiler/plan",
                 .subject = fmt::format("{} for {}", program.name(), machine.name),
                 .description = "The ranges cover the tensor exactly once; buffers fit; copies are aligned, "
                                "in bounds and within their fields.",
                 .evidence =
                     {.unverified = {"only the printed plan is judged: the kernel that runs it unverified"}}},
      .goals = {kPast31, kPast32, kEveryCore}};
  target.draw = [=, tiler = std::make_shared<Command>(program)](Draw& draw) -> FuzzCase {
    const TilerCase c = draw_case(draw, machine, limits);
    const auto run = [=](Features& features, bool) -> CaseOutcome {
      const TilerRun printed = run_tiler(*tiler, c);
      if (printed.finding || printed.plan.is_null()) return {printed.finding.has_value(), printed.finding};
      add_features(features, c, printed.plan);
      return {element_count(c.shape) > 0};
    };
    return {run, [=] { return tiler_replay(program, c); }};
  };
  return target;
}

}  // namespace exactile
