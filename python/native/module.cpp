#include <fmt/chrono.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "core/error.hpp"
#include "core/merge.hpp"
#include "core/profile.hpp"
#include "core/result_text.hpp"
#include "core/results_file.hpp"
#include "python/native/bindings.hpp"
#include "reports/environment.hpp"
#include "reports/reports.hpp"

namespace exactile::python {
namespace {

void bind_run(nb::module_& module) {
  nb::class_<Run>(module, "Run")
      .def_rw("label", &Run::label)
      .def_rw("meta", &Run::meta)
      .def("verdict", [](const Run& run) { return name_of(verdict_of(run.results)); })
      .def("json", [](const Run& run) { return results_json(run); })
      .def("text", [](const Run& run) { return result_text(run.results.at(0)); })
      .def("write", [](const Run& run, const Path& folder) { write_reports(folder, run); });
  module.def("merge", merge_runs);
}

void translate_system_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
  }
}

}  // namespace

Memory::Memory(nb::handle array, Access access) {
  if (PyObject_CheckBuffer(array.ptr()) == 0) {
    buffer_.buf = PyLong_AsVoidPtr(array.attr("data_ptr")().ptr());
    buffer_.len = nb::cast<Py_ssize_t>(array.attr("nbytes"));
    require(buffer_.buf != nullptr || buffer_.len == 0, "the tensor has no memory behind it");
    return;
  }
  // Asking for no format is what lets the types of ml_dtypes through.
  if (PyObject_GetBuffer(array.ptr(), &buffer_, access == write ? PyBUF_WRITABLE : PyBUF_SIMPLE) != 0)
    throw nb::python_error();
}

void Memory::require_elements(std::size_t count, int bytes, const char* what) const {
  require(size() == count * bytes, "{} has {} bytes, where {} elements take {}", what, size(), count,
          count * bytes);
}

void Memory::refuse_stray_bits(const Format& format, const char* what) const {
  // ml_dtypes ignores the spare bits of its integers, and its arithmetic sets them.
  if (format.is_integer() && buffer_.obj != nullptr && nb::hasattr(buffer_.obj, "dtype") &&
      nb::cast<std::string>(nb::handle(buffer_.obj).attr("dtype").attr("type").attr("__name__")) ==
          format.name)
    return;
  // Whole cache lines are cleared first, at five times the speed of a loop over elements.
  const Code spare = ~(format.mask() * (~Code{0} / low_bits(8 * format.bytes())));
  std::size_t clean = 0;
  for (std::array<Code, 8> w{}; clean + sizeof w <= size(); clean += sizeof w) {
    std::memcpy(w.data(), data() + clean, sizeof w);
    if (((w[0] | w[1] | w[2] | w[3] | w[4] | w[5] | w[6] | w[7]) & spare) != 0) break;
  }
  for (std::size_t i = clean / format.bytes(); i < size() / format.bytes(); ++i) {
    const Code code = load_code(data(), i, format.bytes());
    if (code <= format.mask()) continue;
    throw InputError(
        "{} holds {:#x}, which has bits above the {} of a {} code; each element must be one code, in its "
        "low bits",
        what, code, format.bits, format.label());
  }
}

nb::object to_numpy(Bytes bytes) {
  auto* kept = new Bytes(std::move(bytes));
  const nb::capsule owner(kept, [](void* pointer) noexcept { delete static_cast<Bytes*>(pointer); });
  return nb::cast(nb::ndarray<nb::numpy, std::uint8_t>(kept->data(), {kept->size()}, owner));
}

Run run_of(Result result) {
  Run run{.label = result.subject, .environment = describe_build_and_host()};
  run.environment.insert({{"exactile", EXACTILE_VERSION},
                          {"python", PY_VERSION},
                          {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))}});
  run.results.push_back(std::move(result));
  return run;
}

}  // namespace exactile::python

NB_MODULE(_native, module) {
  using namespace exactile;
  using namespace exactile::python;
  // An op that was left running after Ctrl-C still holds its objects at exit.
  nb::set_leak_warnings(false);
  module.attr("version") = EXACTILE_VERSION;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  nb::register_exception_translator(translate_system_error);

  nb::class_<Format>(module, "Format")
      .def(nb::new_([](const std::string& name) { return find_format(name); }))
      .def_prop_ro("label", &Format::label)
      .def_ro("bits", &Format::bits)
      .def_prop_ro("bytes", &Format::bytes)
      .def_ro("is_quarter", &Format::is_quarter);
  module.def("formats", [] { return names_in(all_formats()); });
  module.def("profiles", [] { return names_in(all_profiles()); });

  bind_run(module);
  bind_convert(module);
  bind_check(module);
  bind_ops(module);
}
