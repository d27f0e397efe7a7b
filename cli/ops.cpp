#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/tensor_file.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/ops/engine.hpp"
#include "properties/ops/op_json.hpp"

namespace exactile::cli {
namespace {

constexpr std::uintmax_t kMaxTextBytes = 64 << 20;

/// A spreadsheet may save 3 as 3.0 or 3E+00.
std::optional<std::int64_t> whole_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole = error == std::errc{} && end == text.data() + text.size() &&
                        std::abs(value) < 0x1p53 && value == std::floor(value);
  return is_whole ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
}

Tensor read_table(const Path& path) {
  std::vector<Code> numbers;
  const auto read_row = [&](const CsvRow& row) {
    for (const std::string_view field : row.fields) {
      const std::optional<std::int64_t> number = whole_number(field);
      if (!number) throw InputError("line {}: '{}' is not a whole number", row.line, field.substr(0, 40));
      numbers.push_back(*number);
    }
  };
  const std::string text = read_text(path, kMaxTextBytes);
  try {
    for_each_csv_record(
        text, {"L", "k"}, [](std::string_view field) { return whole_number(field).has_value(); }, read_row);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
  return Tensor::of(find_format("int64"), {std::ssize(numbers) / 2, 2}, numbers);
}

Shape parse_shape(const std::string& key, const std::string& text) {
  Shape shape;
  for_each_csv_row(text, [&](const CsvRow& row) {
    for (const std::string_view field : row.fields) {
      const std::optional<std::int64_t> extent = whole_number(field);
      if (!extent) throw InputError("{} must be whole numbers with commas between, not '{}'", key, text);
      shape.push_back(*extent);
    }
  });
  return shape;
}

OpCase read_case(const Op& op, const std::vector<std::string>& words) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    require(equals != std::string::npos, "'{}' is not KEY=VALUE", word);
    const std::size_t dot = std::min(word.find('.'), equals);
    const Parameter& parameter = find_named(op.parameters, word.substr(0, dot), "key");
    const std::string suffix = word.substr(dot, equals - dot);
    require(suffix.empty() ||
                (parameter.kind != Parameter::attribute && (suffix == ".format" || suffix == ".shape")),
            "unknown key '{}'; a tensor takes .format and .shape", word.substr(0, equals));
    require(values.emplace(parameter.name + suffix, word.substr(equals + 1)).second, "{} is given twice",
            word.substr(0, equals));
  }
  OpCase c{op.name};
  for (const auto& [name, kind, fallback] : op.parameters) {
    const std::string format_key = name + ".format";
    const std::string shape_key = name + ".shape";
    require(values.contains(name) || (!values.contains(format_key) && !values.contains(shape_key)),
            "{} needs {}=FILE", op.name, name);
    if (!values.contains(name)) continue;
    if (kind == Parameter::attribute) {
      c.attributes[name] = values[name];
    } else if (kind == Parameter::optional_table &&
               !same_name(Path(values[name]).extension().string(), ".npy")) {
      c.tensors[name] = read_table(values[name]);
    } else {
      Tensor& tensor = c.tensors[name] = read_tensor(
          values[name],
          values.contains(format_key) ? std::optional(find_format(values[format_key])) : std::nullopt);
      if (values.contains(shape_key)) tensor.shape = parse_shape(shape_key, values[shape_key]);
      require(element_count(tensor.shape) == tensor.size(), "{} has {} elements, which is not shape {}",
              values[name], tensor.size(), to_string(tensor.shape));
    }
  }
  return c;
}

Setting setting_for(const Op& op, const Arguments& arguments, bool prefers_host) {
  const auto planner = parse_name<Planner>(arguments.planner, "planner");
  require_planner(op, planner);
  // A published plan is made for its own machine, so the native engine runs that machine unchecked.
  const Machine usual = prefers_host && planner == Planner::balanced ? host_machine() : default_machine(op);
  return {arguments.machine.empty() ? usual : find_machine(arguments.machine), planner};
}

void write_outputs(const Path& folder, const Outputs& outputs) {
  std::filesystem::create_directories(folder);
  for (const auto& [name, tensor] : outputs) write_tensor(folder / (name + ".npy"), tensor);
}

}  // namespace

int run_command(const Arguments& arguments) {
  const Op& op = find_op(arguments.op);
  const auto engine = parse_name<Engine>(arguments.engine, "engine");
  const Setting setting = setting_for(op, arguments, engine == Engine::native);
  require(!arguments.out.empty(), "run needs --out DIR, the folder for out.npy");
  Run run = begin_run(arguments, op.name);
  const OpCase c = read_case(op, arguments.words);
  if (engine != Engine::simulator) {
    write_outputs(arguments.out,
                  engine == Engine::native ? run_native(op, c, setting) : run_reference(op, c));
    return 0;
  }
  const Simulation simulation = run_simulator(op, c, setting, true);
  Result result = result_of(simulation.report, op, setting);
  for (Finding& finding : result.findings) finding.replay = op_replay(result.id, c, setting);
  result.details["note"] =
      fmt::format("{} estimated cycles on {} cores; peak memory {}", result.details["estimated cycles"],
                  result.details["cores used"], result.details["peak memory"]);
  run.results = {result};
  write_outputs(arguments.out, simulation.outputs);
  write_text(Path(arguments.out) / "trace.json", trace_json(simulation.report));
  return finish_run(arguments, run);
}

int plan_command(const Arguments& arguments) {
  const Op& op = find_op(arguments.op);
  Setting setting = setting_for(op, arguments, false);
  require_family(op, setting.machine);
  const std::string text = read_text(arguments.input, kMaxTextBytes);
  try {
    const OpCase c = shapes_case(op, parse_json(text), setting.machine);
    fmt::print("{}\n", op.plan(c, setting.planner, setting.machine).dump());
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{}: {}", arguments.input, error.what());
  }
  return 0;
}

}  // namespace exactile::cli
