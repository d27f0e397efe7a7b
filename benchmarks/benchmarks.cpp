// What only C++ can time: the monitor, the references and the sweeps. tool.py runs these.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "core/error.hpp"
#include "optimized/kernels/convert.hpp"
#include "properties/judge/judge.hpp"
#include "properties/judge/program_subject.hpp"
#include "properties/ops/run.hpp"
#include "properties/ops/values.hpp"
#include "reference/arithmetic.hpp"
#include "reference/convert.hpp"
#include "simulator/monitor.hpp"

namespace exactile {
namespace {

/// `prepare` runs once, untimed, and returns the work and how many items it does.
template <class Prepare>
benchmark::internal::Benchmark* add(const std::string& name, const Prepare& prepare) {
  return benchmark::RegisterBenchmark(name.c_str(), [prepare](benchmark::State& state) {
    auto [work, items] = prepare();
    for (auto step : state) {
      work();
      benchmark::ClobberMemory();
    }
    state.SetItemsProcessed(state.iterations() * items);
  });
}

/// Returns a job that calls `run` on bell-shaped inputs.
template <class Run>
auto conversion_job(const Conversion& conversion, std::int64_t count, const Run& run) {
  Random random(1);
  const auto in = std::make_shared<Tensor>(random_floats(conversion.from(), {count}, Spread::bell, random));
  const auto out = std::make_shared<Bytes>(count * conversion.to().bytes());
  return std::pair{[=] { run(Elements{in->data(), out->data(), static_cast<std::size_t>(count)}); }, count};
}

void add_references() {
  const Conversion conversion({find_format("float32"), find_format("float16")});
  add("reference/float32/float16", [=] {
    return conversion_job(conversion, 1 << 16, [=](const Elements& e) { reference::convert(conversion, e); });
  });
  add("reference/divide", [=] {
    return conversion_job(conversion, 1 << 16, [floats = reference::Floats("float32")](const Elements& e) {
      for (std::size_t i = 0; i < e.count; ++i)
        benchmark::DoNotOptimize(floats.divide(load_code(e.in, i, 4), load_code(e.in, i / 2, 4)));
    });
  });
}

void add_sweep(const std::string& name, const Conversion& conversion, const Subject& subject) {
  add("sweep/" + name, [=] {
    const auto sweep = [=] {
      require(judge(conversion, {subject}, {.exhaustive = true}).status == Status::pass, "the sweep failed");
    };
    return std::pair{sweep, std::int64_t{1} << 32};
  })->UseRealTime();
}

/// Each of our kernels also stands in for a user's function, in a worker process as `--library` runs it.
void add_sweeps() {
  const Conversion conversion({find_format("float32"), find_format("float8_e4m3fn")});
  add_sweep("ours", conversion, kernel_subject(conversion, best_simd_target()));
  for (const SimdTarget& target : simd_targets()) {
    const Converter function(conversion, target);
    add_sweep("library/" + target.name, conversion, program_subject(conversion, {.function = function}, {}));
    add("alone/" + target.name, [=] { return conversion_job(conversion, 1 << 16, function); });
  }
}

/// On the op's simulated machine, with and without the monitor.
void add_op(const Op& op, const OpExample& example) {
  for (const bool checked : {false, true}) {
    add(fmt::format("op/{}/{}/{}", op.name, example.name, checked ? "checked" : "unchecked"), [&, checked] {
      const auto c = std::make_shared<OpCase>(example.make());
      const auto outputs = std::make_shared<Outputs>(op.prepare(*c));
      const auto work = [&op, c, outputs, checked, machine = default_machine(op)] {
        std::optional<Monitor> monitor;
        Device device(machine, checked ? &monitor.emplace(machine) : nullptr, 1);
        op.kernel({device}, *c, *outputs);
      };
      return std::pair{work, 1};
    });
  }
}

/// The monitor's worst case among those that it is meant for: a kilobyte to a tile, and little to do with it.
void add_small_transfers() {
  const Conversion conversion({find_format("float32"), find_format("float8_e4m3fn")});
  const Machine machine = find_machine("ipu-mk2");
  for (const std::int64_t bytes : {1 << 10, 1 << 14}) {
    for (const bool checked : {false, true}) {
      add(fmt::format("op/convert/{}-bytes-a-tile/{}", bytes, checked ? "checked" : "unchecked"), [=] {
        return conversion_job(conversion, machine.cores * bytes,
                              [=, converter = Converter(conversion)](const Elements& elements) {
                                std::optional<Monitor> monitor;
                                Device device(machine, checked ? &monitor.emplace(machine) : nullptr, 1);
                                convert(device, converter, elements);
                              });
      });
    }
  }
}

void add_all() {
  add_references();
  add_sweeps();
  add_small_transfers();
  for (const Op& op : all_ops()) {
    for (const OpExample& example : op.examples) {
      if (example.purpose == OpExample::real_size) add_op(op, example);
    }
  }
}

}  // namespace
}  // namespace exactile

int main(int argc, char** argv) {
  exactile::add_all();
  benchmark::Initialize(&argc, argv);
  benchmark::AddCustomContext("simd", exactile::best_simd_target().name);
  benchmark::RunSpecifiedBenchmarks();
}
