#include "optimized/kernels/convert.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <optional>

#include "core/conversion_names.hpp"
#include "core/error.hpp"
#include "core/random.hpp"
#include "properties/ops/engine.hpp"
#include "python/native/bindings.hpp"
#include "reference/convert.hpp"

namespace exactile::python {
namespace {

// Ctrl-C is answered between chunks, each of which takes some tens of milliseconds.
constexpr std::size_t kFastChunk = 1 << 26;
constexpr std::size_t kSlowChunk = 1 << 20;
// A shorter call ends sooner than another thread could take the GIL, and would then wait to get it back.
constexpr std::size_t kWorthReleasing = 1 << 12;

/// A conversion, ready to run on one engine.
class Runner {
 public:
  Runner(const Conversion& conversion, const std::string& engine)
      : conversion_(conversion), converter_(conversion), engine_(parse_name<Engine>(engine, "engine")) {
    require(engine_ != Engine::simulator, "convert has the engines native and reference");
  }

  void operator()(nb::handle input, nb::handle output, nb::handle threads, nb::handle random,
                  nb::handle seed) const {
    const Memory in(input);
    in.require_codes(conversion_.from(), "x");
    const Memory out(output, Memory::write);
    const std::size_t count = in.size() / converter_.in_bytes();
    out.require_elements(count, converter_.out_bytes(), "out");
    std::optional<Memory> given;
    if (!random.is_none()) given.emplace(random).require_elements(count, sizeof(std::uint32_t), "random");

    const bool overlap = in.data() < out.data() + out.size() && out.data() < in.data() + in.size();
    const Bytes copy = overlap ? Bytes(in.data(), in.data() + in.size()) : Bytes();
    run({overlap ? copy.data() : in.data(), out.data(), count,
         given ? reinterpret_cast<const std::uint32_t*>(given->data()) : nullptr},
        threads.is_none() ? available_threads() : whole_number(threads, "threads", 1),
        Random(whole_number<std::uint64_t>(seed, "seed")));
  }

 private:
  void run(const Elements& all, int threads, Random generator) const {
    const bool draws = conversion_.needs_random_bits() && all.random == nullptr;
    const std::size_t chunk = draws || engine_ == Engine::reference ? kSlowChunk : kFastChunk;
    std::vector<std::uint32_t> drawn(draws ? std::min(chunk, all.count) : 0);
    for (std::size_t done = 0; done < all.count; done += chunk) {
      if (done > 0 && PyErr_CheckSignals() != 0) throw nb::python_error();
      std::optional<nb::gil_scoped_release> released;
      if (all.count >= kWorthReleasing) released.emplace();
      const Elements part{all.in + done * converter_.in_bytes(), all.out + done * converter_.out_bytes(),
                          std::min(chunk, all.count - done),
                          all.random != nullptr ? all.random + done : drawn.data()};
      generator.fill(drawn, conversion_.policy().random_bits);
      Device host(host_machine(), nullptr, threads);
      engine_ == Engine::native ? convert(host, converter_, part) : reference::convert(conversion_, part);
    }
  }

  Conversion conversion_;
  Converter converter_;
  Engine engine_;
};

}  // namespace

void bind_convert(nb::module_& module) {
  nb::class_<Conversion>(module, "Conversion")
      .def(nb::new_([](const std::string& from, const std::string& to, const std::string& round,
                       bool saturate, const std::string& profile, nb::handle random_bits) {
             const int bits = random_bits.is_none()
                                  ? kDefaultRandomBits
                                  : whole_number(random_bits, "random_bits", 1, kMaxRandomBits);
             const Conversion conversion =
                 ConversionNames{from, to, round, saturate, profile, bits}.resolve();
             require(random_bits.is_none() || conversion.request().rounding == Rounding::stochastic,
                     "random_bits needs round='stochastic'");
             return conversion;
           }),
           nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_prop_ro("source", &Conversion::from, nb::rv_policy::copy)
      .def_prop_ro("to", &Conversion::to, nb::rv_policy::copy)
      .def_prop_ro("random_bits", [](const Conversion& c) {
        return c.request().rounding == Rounding::stochastic ? c.request().random_bits : 0;
      });
  nb::class_<Runner>(module, "Runner")
      .def(nb::init<const Conversion&, const std::string&>())
      .def("run", &Runner::operator(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg().none());
}

}  // namespace exactile::python
