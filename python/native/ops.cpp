#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <list>

#include "core/error.hpp"
#include "properties/ops/engine.hpp"
#include "properties/ops/op_json.hpp"
#include "properties/ops/run.hpp"
#include "python/native/bindings.hpp"

namespace exactile::python {
namespace {

/// Each tensor's format, shape and memory, by key.
using Arrays = std::map<std::string, std::tuple<Format, Shape, nb::object>>;

nb::tuple run_op(const Op& op, const Arrays& arrays, const std::map<std::string, std::string>& attributes,
                 const std::string& engine_name, const std::string& planner_name,
                 const std::string& machine) {
  const auto engine = parse_name<Engine>(engine_name, "engine");
  const auto planner = parse_name<Planner>(planner_name, "planner");
  const bool on_host = engine == Engine::native && planner == Planner::balanced;
  const Machine usual = on_host ? host_machine() : default_machine(op);
  const Setting setting{machine.empty() ? usual : find_machine(machine), planner};

  OpCase c{op.name, {}, attributes};
  std::list<Memory> held;
  for (const auto& [key, array] : arrays) {
    const auto& [format, shape, memory] = array;
    held.emplace_back(memory).require_elements(element_count(shape), format.bytes(), key.c_str());
    c.tensors[key] = {.format = format, .shape = shape, .borrowed = held.back().data()};
  }

  Simulation done;
  {
    const nb::gil_scoped_release released;
    if (engine == Engine::simulator) done = run_simulator(op, c, setting);
    if (engine == Engine::native) done.outputs = run_native(op, c, setting);
    if (engine == Engine::reference) done.outputs = run_reference(op, c);
  }
  if (engine != Engine::simulator) return nb::make_tuple(arrays_of(std::move(done.outputs)), nb::none());
  Result result = result_of(done.report, op, setting);
  if (!result.findings.empty()) {
    for (auto& [key, tensor] : c.tensors) tensor.own();
    for (Finding& finding : result.findings) finding.replay = op_replay(result.id, c, setting);
  }
  return nb::make_tuple(arrays_of(std::move(done.outputs)), run_of(result));
}

}  // namespace

nb::dict arrays_of(std::map<std::string, Tensor> tensors) {
  nb::dict arrays;
  for (auto& [name, tensor] : tensors)
    arrays[name.c_str()] = nb::make_tuple(tensor.format, tensor.shape, to_numpy(std::move(tensor.bytes)));
  return arrays;
}

void bind_ops(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_prop_ro("is_tensor", [](const Parameter& p) { return p.kind != Parameter::attribute; })
      .def_prop_ro("is_required", [](const Parameter& p) { return p.kind == Parameter::tensor; })
      .def_ro("fallback", &Parameter::fallback);
  nb::class_<Op>(module, "Op")
      .def(nb::new_([](const std::string& name) { return find_op(name); }))
      .def_ro("name", &Op::name)
      .def_ro("summary", &Op::summary)
      .def_ro("parameters", &Op::parameters, nb::rv_policy::copy)
      .def("run", run_op)
      .def("draw", [](const Op& op, std::uint64_t seed) {
        RandomDraw draw(seed);
        OpCase c = op.draw(draw);
        return nb::make_tuple(arrays_of(std::move(c.tensors)), c.attributes);
      });
  module.def("ops", [] { return names_in(all_ops()); });
}

}  // namespace exactile::python
