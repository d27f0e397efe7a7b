#include "properties/ops/tiler.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "optimized/planners/arithmetic.hpp"
#include "properties/judge/replay_file.hpp"

namespace exactile {
namespace {

using Json = nlohmann::json;
// Holds the product of any two of a plan's numbers.
__extension__ using Wide = __int128;

constexpr std::size_t kMaxPlanBytes = 16 << 20;
constexpr const char* kId = "tiler/plan";

template <class... Args>
void expect(bool holds, const char* cause, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw SubjectFault(cause, fmt::format(message, std::forward<Args>(args)...));
}

/// A misspelt key would silently turn a check off.
void expect_keys(const Json& object, const std::string& what, std::initializer_list<std::string_view> keys) {
  expect(object.is_object(), "bad-plan", "{} is not an object", what);
  for (const auto& [key, value] : object.items())
    expect(std::ranges::count(keys, key) != 0, "bad-plan", "{} has the unknown key '{:.40}'; it takes {}",
           what, key, fmt::join(keys, ", "));
}

Wide size_in(const Json& number, const std::string& what) {
  expect(number.is_number(), "bad-plan", "{} is not a number", what);
  const auto value = number.get<double>();
  expect(value >= 0 && value < 0x1p56, "overflow", "{} is {}", what, number.dump());
  expect(value == std::floor(value), "bad-plan", "{} is {}, which is not a whole number", what,
         number.dump());
  return number.get<std::int64_t>();
}

Wide size_at(const Json& object, const char* key, const std::string& what,
             std::optional<Wide> fallback = {}) {
  expect(object.contains(key) || fallback, "bad-plan", "{} has no '{}'", what, key);
  return object.contains(key) ? size_in(object[key], fmt::format("'{}' of {}", key, what))
                              : fallback.value_or(0);
}

const Json& list_at(const Json& object, const char* key, const std::string& what) {
  static const Json kEmpty = Json::array();
  expect(!object.contains(key) || object[key].is_array(), "bad-plan", "'{}' of {} is not a list", key, what);
  return object.contains(key) ? object[key] : kEmpty;
}

struct Span {
  Wide begin;
  Wide end;
  std::string owner;
};

class PlanChecker {
 public:
  explicit PlanChecker(const TilerCase& c) : c_(c), machine_(c.machine), elements_(element_count(c.shape)) {}

  void check(const Json& plan) {
    expect_keys(plan, "the plan", {"cores", "unit", "grain", "notes"});
    expect(plan.contains("cores"), "bad-plan", "the plan has no 'cores'");
    const Json unit = plan.contains("unit") ? plan["unit"] : "elements";
    expect(unit == "elements" || unit == "rows", "bad-plan", "'unit' must be \"elements\" or \"rows\"");
    const bool in_rows = unit == "rows";
    unit_bytes_ = Wide{c_.element_bytes} * (in_rows ? c_.shape.back() : 1);
    total_ = in_rows ? element_count({c_.shape.begin(), c_.shape.end() - 1}) : elements_;
    grain_ = std::max<Wide>(size_at(plan, "grain", "the plan", 1), 1);
    const Json& cores = list_at(plan, "cores", "the plan");
    expect(std::ssize(cores) <= machine_.cores, "capacity", "it uses {} cores, and {} has {}", cores.size(),
           machine_.name, machine_.cores);
    for (std::size_t core = 0; core < cores.size(); ++core)
      check_core(cores[core], fmt::format("core {}", core));
    check_coverage(unit.get<std::string>());
  }

 private:
  void check_core(const Json& core, const std::string& name) {
    expect_keys(core, name, {"ranges", "buffers", "copies", "notes"});
    for (const Json& range : list_at(core, "ranges", name)) {
      expect(range.is_array() && range.size() == 2, "bad-plan", "a range of {} is not [begin, end]", name);
      const Span span{size_in(range[0], "the start of a range of " + name),
                      size_in(range[1], "the end of a range of " + name), name};
      expect(span.begin <= span.end, "overflow", "{} has the range [{}, {}), which runs backward", name,
             span.begin, span.end);
      if (span.begin < span.end) ranges_.push_back(span);
    }
    const std::map<std::string, Wide> buffers = check_buffers(list_at(core, "buffers", name), name);
    for (const Json& copy : list_at(core, "copies", name)) check_copy(copy, buffers, "a copy of " + name);
  }

  /// Buffers with no offset lie end to end, each aligned. Returns the bytes of each, by name.
  std::map<std::string, Wide> check_buffers(const Json& list, const std::string& core) const {
    const Wide alignment = machine_.alignment();
    std::map<std::string, Wide> sizes;
    std::vector<Span> spans;
    for (const Json& buffer : list) {
      expect_keys(buffer, "a buffer of " + core, {"name", "bytes", "count", "offset"});
      expect(buffer.contains("name") && buffer["name"].is_string(), "bad-plan", "a buffer of {} has no name",
             core);
      const std::string name = fmt::format("buffer {:.40} of {}", buffer["name"].get<std::string>(), core);
      const Wide bytes = size_at(buffer, "bytes", name);
      const Wide count = size_at(buffer, "count", name, 1);
      expect(sizes.emplace(buffer["name"], count > 0 ? bytes : 0).second, "bad-plan", "{} is given twice",
             name);
      const Wide begin = size_at(buffer, "offset", name, spans.empty() ? 0 : spans.back().end);
      expect(begin % alignment == 0, "misaligned", "{} starts at byte {}, which is not a multiple of {}",
             name, begin, alignment);
      spans.push_back({begin, begin + count * round_up(bytes, alignment), name});
      expect(spans.back().end <= machine_.memory, "capacity", "{} ends at byte {}, and a core has {}", name,
             spans.back().end, machine_.memory);
    }
    std::erase_if(spans, [](const Span& span) { return span.begin == span.end; });
    std::ranges::sort(spans, {}, &Span::begin);
    for (std::size_t i = 1; i < spans.size(); ++i)
      expect(spans[i].begin >= spans[i - 1].end, "overlap", "{} and {} share byte {}", spans[i - 1].owner,
             spans[i].owner, spans[i].begin);
    return sizes;
  }

  void check_copy(const Json& copy, const std::map<std::string, Wide>& buffers,
                  const std::string& name) const {
    expect_keys(copy, name,
                {"buffer", "buffer_offset", "offset", "bytes", "blocks", "pitch", "repeat", "step"});
    expect(copy.contains("buffer") && copy["buffer"].is_string() && buffers.contains(copy["buffer"]),
           "bad-plan", "{} names none of its buffers", name);
    const Wide bytes = size_at(copy, "bytes", name);
    const Wide blocks = size_at(copy, "blocks", name, 1);
    const Wide repeat = size_at(copy, "repeat", name, 1);
    const Wide pitch = size_at(copy, "pitch", name, bytes);
    const Wide local = size_at(copy, "buffer_offset", name, 0);
    const Wide start = size_at(copy, "offset", name);
    if (bytes == 0 || blocks == 0 || repeat == 0) return;
    const Wide alignment = machine_.alignment();
    expect(local % alignment == 0, "misaligned",
           "{} starts {} bytes into its buffer, which is not a multiple of {}", name, local, alignment);
    if (machine_.family == MachineFamily::ascend) {
      expect(blocks <= machine_.block_count_limit, "overflow", "{} has {} blocks, and the field holds {}",
             name, blocks, machine_.block_count_limit);
      expect(bytes <= machine_.block_bytes_limit, "overflow",
             "{} has blocks of {} bytes, and the field holds {}", name, bytes, machine_.block_bytes_limit);
      expect(blocks == 1 || (pitch >= bytes && pitch - bytes <= machine_.global_gap_limit), "overflow",
             "{} has a gap of {} bytes between blocks, which its field cannot hold", name, pitch - bytes);
    }
    const Wide needed = local + (blocks - 1) * round_up(bytes, alignment) + bytes;
    expect(needed <= buffers.at(copy["buffer"]), "out-of-bounds", "{} needs {} bytes of a buffer of {}", name,
           needed, buffers.at(copy["buffer"]));
    const auto expect_within = [&](Wide end) {
      const Wide size = Wide{elements_} * c_.element_bytes;
      expect(end <= size, "out-of-bounds", "{} ends at byte {} of a tensor of {}", name, end, size);
    };
    // The first repeat bounds the default step, which could otherwise overflow in the last.
    const Wide first_end = start + (blocks - 1) * pitch + bytes;
    expect_within(first_end);
    expect_within(first_end + (repeat - 1) * size_at(copy, "step", name, blocks * pitch));
  }

  void check_coverage(const std::string& unit) {
    std::ranges::stable_sort(ranges_, {}, &Span::begin);
    Span last{0, 0};
    for (const Span& range : ranges_) {
      expect(range.end <= total_, "out-of-bounds", "{} has {} up to {}, of {}", range.owner, unit, range.end,
             total_);
      expect(range.begin >= last.end, "overlap", "{} and {} both have {} [{}, {})", last.owner, range.owner,
             unit, range.begin, std::min(last.end, range.end));
      expect(range.begin == last.end, "gap", "no core has {} [{}, {})", unit, last.end, range.begin);
      // Two cores that share a store's bytes race for them.
      const Wide start = range.begin * unit_bytes_;
      for (const Wide grain : {grain_, Wide{range.owner == last.owner ? 1 : machine_.store_granule()}})
        expect(start % grain == 0, "misaligned",
               "{} starts at byte {} of the tensor, which is not a multiple of {}", range.owner, start,
               grain);
      last = range;
    }
    expect(last.end == total_, "gap", "no core has {} [{}, {})", unit, last.end, total_);
  }

  const TilerCase& c_;
  const Machine& machine_;
  std::int64_t elements_;
  Wide total_ = 0;
  Wide unit_bytes_ = 0;
  Wide grain_ = 1;
  std::vector<Span> ranges_;
};

Json question_for(const TilerCase& c) {
  const Machine& m = c.machine;
  return {{"version", kTilerVersion},
          {"shape", c.shape},
          {"elements", element_count(c.shape)},
          {"element_bytes", c.element_bytes},
          {"machine",
           {{"name", m.name},
            {"family", name_of(m.family)},
            {"cores", m.cores},
            {"memory", m.memory},
            {"alignment", m.alignment()},
            {"store_granule", m.store_granule()},
            {"block_count_limit", m.block_count_limit},
            {"block_bytes_limit", m.block_bytes_limit}}}};
}

}  // namespace

std::optional<Finding> check_plan(const TilerCase& c, const Json& plan) {
  try {
    PlanChecker(c).check(plan);
    return std::nullopt;
  } catch (const SubjectFault& fault) {
    return Finding{fault.cause, fault.what()};
  }
}

TilerRun run_tiler(Command& tiler, const TilerCase& c) {
  TilerRun run;
  const std::string question = question_for(c).dump() + "\n";
  std::optional<Bytes> printed;
  try {
    printed = tiler.run(std::as_bytes(std::span(question)), kMaxPlanBytes);
  } catch (const SubjectFault& fault) {
    run.finding = Finding{fault.cause == "out-of-bounds" ? "bad-plan" : fault.cause, fault.what()};
  }
  try {
    if (printed)
      run.plan = reading_json("its output", [&] {
        return parse_json({reinterpret_cast<const char*>(printed->data()), printed->size()});
      });
    if (printed) run.finding = check_plan(c, run.plan);
  } catch (const InputError& error) {
    run.finding = Finding{"bad-plan", error.what()};
  }
  if (run.finding)
    run.finding->witness = {{"shape", to_string(c.shape)},
                            {"element", fmt::format("{} bytes", c.element_bytes)},
                            {"machine", c.machine.name}};
  return run;
}

std::string tiler_replay(const Program& program, const TilerCase& c) {
  return replay_text("tiler", kId,
                     {{"subject", program.origin()},
                      {"shape", c.shape},
                      {"element_bytes", c.element_bytes},
                      {"machine", machine_toml(c.machine)}});
}

Result replay_tiler(const Json& file) {
  const Program program = Program::of(file.at("subject").get<SubjectOrigin>());
  const TilerCase c{file.at("shape").get<Shape>(), file.at("element_bytes"),
                    parse_machine(file.at("machine").get<std::string>(), "saved")};
  require(!program.command.empty() && !c.shape.empty(), "a tiler's replay needs a command and a shape");
  Command tiler(program);
  const TilerRun run = run_tiler(tiler, c);
  Result result{.id = kId,
                .subject = program.name(),
                .evidence = {.cases = run.finding || !run.plan.is_null() ? 1U : 0U}};
  if (run.finding) result.findings = {*run.finding};
  result.conclude();
  return result;
}

}  // namespace exactile
