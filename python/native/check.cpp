#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "properties/judge/judge.hpp"
#include "properties/ops/op_judge.hpp"
#include "python/native/bindings.hpp"

namespace exactile::python {
namespace {

/// Few enough for every tail and offset to be tried, and enough for a sweep to spend little time in Python.
constexpr std::size_t kBatch = 1 << 16;
constexpr std::size_t kLongBatch = 1 << 20;
constexpr std::size_t kLine = 64;

/// A copy that Python may keep or change, as far from a cache line's start as the original.
nb::object copy_of(const void* data, std::size_t size) {
  Bytes bytes(size + kLine);
  const std::size_t offset =
      (reinterpret_cast<std::uintptr_t>(data) - reinterpret_cast<std::uintptr_t>(bytes.data())) % kLine;
  std::memcpy(bytes.data() + offset, data, size);
  return to_numpy(std::move(bytes))[nb::slice(offset, offset + size)];
}

void copy_result(nb::handle result, std::span<std::byte> to) {
  const Memory from(result);
  from.require_elements(to.size(), 1, "the function's result");
  std::copy_n(from.data(), to.size(), to.begin());
}

/// What `check` and `check_op` both take.
struct Terms {
  std::string name;
  std::uint64_t seed;
  Tolerance tolerance;
  Waivers waivers;
  std::map<std::string, std::string> input_hashes;

  Terms(std::string label, nb::handle first_seed, const std::string& allowed, const std::string& waiver_file)
      : name(std::move(label)),
        seed(whole_number<std::uint64_t>(first_seed, "seed")),
        tolerance(Tolerance::parse(allowed)) {
    if (waiver_file.empty()) return;
    waivers = read_waivers(waiver_file);
    input_hashes[waiver_file] = hash_file(waiver_file);
  }

  Run conclude(Result result) const {
    Run run = run_of(std::move(result));
    run.input_hashes = input_hashes;
    apply_waivers(waivers, run);
    return run;
  }
};

/// `call` takes the bytes of the inputs and of the random bits, and returns an array of the outputs.
Run check(const Conversion& conversion, const nb::callable& call, const Terms& terms, bool exhaustive,
          nb::handle threads, bool few_calls, bool takes_random_bits) {
  if (exhaustive) require_sweepable(conversion.from());
  require(!takes_random_bits || conversion.needs_random_bits(),
          "random_argument needs a conversion that rounds stochastically");
  Subject subject = function_subject(terms.name, [&](const Elements& e) {
    if (e.count == 0) return;
    const nb::gil_scoped_acquire held;
    const nb::object returned =
        call(copy_of(e.in, e.count * conversion.from().bytes()),
             takes_random_bits ? copy_of(e.random, e.count * sizeof *e.random) : nb::none());
    copy_result(returned, {e.out, e.count * conversion.to().bytes()});
  });
  subject.batch = few_calls ? kLongBatch : kBatch;
  subject.threads = whole_number(threads, "threads", 1);
  subject.takes_random_bits = takes_random_bits;
  const nb::gil_scoped_release released;
  return terms.conclude(judge(conversion, {subject},
                              {.seed = terms.seed,
                               .exhaustive = exhaustive,
                               .tolerance = terms.tolerance,
                               .waivers = terms.waivers}));
}

/// `call` takes the inputs, the attributes and the outputs as they start. It returns each output with its
/// memory, or None to decline.
Run check_op(const Op& op, const nb::callable& call, const Terms& terms, bool full,
             const std::map<std::string, std::string>& pins) {
  const auto run_case = [&](const OpCase& c, Outputs& outputs) {
    const nb::gil_scoped_acquire held;
    const nb::object returned = call(arrays_of(c.tensors), all_attributes(c), arrays_of(outputs));
    if (returned.is_none()) return false;
    for (auto& [name, tensor] : outputs) copy_result(returned[name.c_str()], tensor.bytes);
    return true;
  };
  const nb::gil_scoped_release released;
  return terms.conclude(judge_op(op, {terms.name, run_case},
                                 {.seed = terms.seed,
                                  .full = full,
                                  .tolerance = terms.tolerance,
                                  .pins = pins,
                                  .waivers = terms.waivers}));
}

}  // namespace

void bind_check(nb::module_& module) {
  nb::class_<Terms>(module, "Terms")
      .def(nb::init<std::string, nb::handle, const std::string&, const std::string&>(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg());
  module.def("check", check, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg());
  module.def("check_op", check_op);
}

}  // namespace exactile::python
