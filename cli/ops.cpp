#include <nlohmann/json.hpp>

#include "cli/op_arguments.hpp"
#include "cli/output.hpp"
#include "core/json.hpp"
#include "core/tensor_file.hpp"
#include "properties/ops/engine.hpp"
#include "properties/ops/op_json.hpp"

namespace exactile::cli {
namespace {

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
  require(engine == Engine::simulator || (arguments.label.empty() && arguments.meta.empty()),
          "--label and --meta need --engine simulator; no other engine writes a report");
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
  const OpCase c =
      reading_json(arguments.input, [&] { return shapes_case(op, parse_json(text), setting.machine); });
  fmt::print("{}\n", op.plan(c, setting.planner, setting.machine).dump());
  return 0;
}

}  // namespace exactile::cli
