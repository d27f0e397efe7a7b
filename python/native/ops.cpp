#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <list>
#include <memory_resource>

#include "core/error.hpp"
#include "properties/ops/engine.hpp"
#include "properties/ops/op_json.hpp"
#include "properties/ops/run.hpp"
#include "python/native/bindings.hpp"

namespace exactile::python {
namespace {

/// Each tensor's format, shape and memory, by key.
using Arrays = std::map<std::string, std::tuple<Format, Shape, nb::object>>;

using Attributes = std::map<std::string, std::string>;

/// A case on the caller's arrays, which it holds.
struct BorrowedCase {
  BorrowedCase(const Op& op, const Arrays& arrays, const Attributes& attributes)
      : c{op.name, {}, attributes} {
    for (const auto& [key, array] : arrays) {
      const auto& [format, shape, memory] = array;
      held.emplace_back(memory).require_elements(element_count(shape), format.bytes(), key.c_str());
      held.back().require_codes(format, key.c_str());
      c.tensors[key] = {.format = format, .shape = shape, .borrowed = held.back().data()};
    }
  }

  OpCase c;
  std::list<Memory> held;
};

Setting setting_of(const Op& op, Engine engine, const std::string& planner_name, const std::string& machine) {
  const auto planner = parse_name<Planner>(planner_name, "planner");
  if (!machine.empty()) return {find_machine(machine), planner};
  return {engine == Engine::native && planner == Planner::balanced ? host_machine() : default_machine(op),
          planner};
}

/// On the reference or the simulator.
nb::tuple run_slowly(const Op& op, const Arrays& arrays, const Attributes& attributes,
                     const std::string& engine_name, const std::string& planner, const std::string& machine) {
  const auto engine = parse_name<Engine>(engine_name, "engine");
  const Setting setting = setting_of(op, engine, planner, machine);
  BorrowedCase given(op, arrays, attributes);
  Simulation done;
  {
    const nb::gil_scoped_release released;
    done = engine == Engine::simulator ? run_simulator(op, given.c, setting)
                                       : Simulation{run_reference(op, given.c)};
  }
  if (engine != Engine::simulator) return nb::make_tuple(arrays_of(std::move(done.outputs)), nb::none());
  Result result = result_of(done.report, op, setting);
  if (!result.findings.empty()) {
    for (auto& [key, tensor] : given.c.tensors) tensor.own();
    for (Finding& finding : result.findings) finding.replay = op_replay(result.id, given.c, setting);
  }
  return nb::make_tuple(arrays_of(std::move(done.outputs)), run_of(result));
}

/// An op on the native engine, for any arrays with the formats and shapes of the first.
class Call {
 public:
  Call(const Op& op, const Arrays& arrays, const Attributes& attributes, const std::string& planner,
       const std::string& machine)
      : op_(find_op(op.name)), setting_(setting_of(op, Engine::native, planner, machine)) {
    const BorrowedCase given(op, arrays, attributes);
    case_ = given.c;
    outputs_ = op.outputs(case_);
    for (const auto& [name, out] : outputs_) {
      const auto is_source = [&, start = out.borrowed](const Parameter& p) {
        return start != nullptr && case_.tensors.contains(p.name) &&
               case_.tensors.at(p.name).borrowed == start;
      };
      if (const auto source = std::ranges::find_if(op.parameters, is_source); source != op.parameters.end())
        updates_[name] = source->name;
    }
  }

  std::map<std::string, std::pair<Format, Shape>> layouts() const {
    std::map<std::string, std::pair<Format, Shape>> all;
    for (const auto& [name, out] : outputs_) all[name] = {out.format, out.shape};
    return all;
  }

  /// Both lists are in order of key.
  void operator()(const nb::list& inputs, const nb::list& outputs) {
    // Copying the case takes longer than a small op, so a copy is kept for the next call. The GIL guards it.
    std::unique_ptr<Operands> operands =
        spare_ ? std::move(spare_) : std::make_unique<Operands>(case_, outputs_);
    auto& [c, out] = *operands;
    std::array<std::byte, 1024> room;
    std::pmr::monotonic_buffer_resource pool(room.data(), room.size());
    std::pmr::list<Memory> held(&pool);
    lend(inputs, Memory::read, c.tensors, held);
    lend(outputs, Memory::write, out, held);
    for (const auto& [name, tensor] : out) require_apart(name, tensor, c.tensors, out);
    {
      std::optional<nb::gil_scoped_release> released;
      if (std::ranges::any_of(held, [](const Memory& m) { return m.size() > kWorthReleasing; }))
        released.emplace();
      for (const auto& [name, source] : updates_) {
        const std::span<const std::byte> old = bytes_of(c.tensor(source));
        if (old.data() != out.at(name).data()) std::ranges::copy(old, out.at(name).data());
      }
      run_kernel(op_, c, setting_, out);
    }
    spare_ = std::move(operands);
  }

 private:
  using Operands = std::pair<OpCase, Outputs>;
  // Bytes. A shorter call ends sooner than another thread could take the GIL.
  static constexpr std::size_t kWorthReleasing = 1 << 14;

  static std::span<const std::byte> bytes_of(const Tensor& tensor) {
    return {tensor.data(), static_cast<std::size_t>(tensor.size() * tensor.format.bytes())};
  }

  static void lend(const nb::list& arrays, Memory::Access access, Outputs& tensors,
                   std::pmr::list<Memory>& held) {
    for (std::size_t i = 0; auto& [key, tensor] : tensors) {
      held.emplace_back(arrays[i++], access)
          .require_elements(element_count(tensor.shape), tensor.format.bytes(), key.c_str());
      if (access == Memory::read) held.back().require_codes(tensor.format, key.c_str());
      tensor.borrowed = held.back().data();
    }
  }

  void require_apart(const std::string& name, const Tensor& out, const Outputs& inputs,
                     const Outputs& outputs) const {
    const auto own = bytes_of(out);
    for (const Outputs* tensors : {&inputs, &outputs}) {
      for (const auto& [key, tensor] : *tensors) {
        const auto other = bytes_of(tensor);
        if (&tensor == &out || std::max(own.begin(), other.begin()) >= std::min(own.end(), other.end()))
          continue;
        require(own.data() == other.data() && updates_.contains(name) && updates_.at(name) == key,
                "the array for {} overlaps {}, which {} does not update in place", name, key, op_.name);
      }
    }
  }

  const Op& op_;
  Setting setting_;
  OpCase case_;
  Outputs outputs_;
  Attributes updates_;  // for each output that is updated in place, its input
  std::unique_ptr<Operands> spare_;
};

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
      .def("run_slowly", run_slowly)
      .def(
          "draw",
          [](const Op& op, nb::handle seed) {
            RandomDraw draw(whole_number<std::uint64_t>(seed, "seed"));
            OpCase c = op.draw(draw);
            return nb::make_tuple(arrays_of(std::move(c.tensors)), c.attributes);
          },
          nb::arg().none());
  nb::class_<Call>(module, "Call")
      .def(nb::init<const Op&, const Arrays&, const Attributes&, const std::string&, const std::string&>())
      .def("layouts", &Call::layouts)
      .def("run", &Call::operator());
  module.def("ops", [] { return names_in(all_ops()); });
}

}  // namespace exactile::python
