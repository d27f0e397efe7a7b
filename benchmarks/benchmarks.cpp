// Our side of every comparison. compare.py runs these beside their peers.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "core/error.hpp"
#include "optimized/kernels/convert.hpp"
#include "properties/judge/judge.hpp"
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

Machine one_thread() {
  Machine machine = host_machine();
  machine.cores = 1;
  return machine;
}

/// Returns a job that calls `run` on bell-shaped inputs, in buffers aligned as the peers' are.
template <class Run>
auto conversion_job(const Conversion& conversion, std::int64_t count, const Run& run) {
  constexpr std::size_t kLine = 64;
  Random random(1);
  const Tensor values = conversion.from().is_integer()
                            ? random_codes(conversion.from(), {count}, random)
                            : random_floats(conversion.from(), {count}, Spread::bell, random);
  const auto bits = std::make_shared<std::vector<std::uint32_t>>(conversion.needs_random_bits() ? count : 0);
  for (std::uint32_t& some : *bits) some = random.next();
  const auto memory =
      std::make_shared<Bytes>(values.bytes.size() + count * conversion.to().bytes() + 2 * kLine);
  std::byte* in = memory->data() + (kLine - reinterpret_cast<std::uintptr_t>(memory->data()) % kLine);
  std::byte* out = std::ranges::copy(values.bytes, in).out;
  return std::pair{
      [=, keep = memory] { run(Elements{in, out, static_cast<std::size_t>(count), bits->data()}); }, count};
}

void add_cast(const char* from, const char* to, std::optional<Rounding> rounding = {}) {
  const Conversion conversion({find_format(from), find_format(to), rounding});
  for (const std::int64_t count : {1000, 1 << 16, 1 << 25}) {
    add(fmt::format("cast/{}/{}/{}/{}", from, to, name_of(conversion.policy().rounding), count), [=] {
      return conversion_job(
          conversion, count,
          [converter = Converter(conversion), machine = one_thread()](const Elements& elements) {
            Device device(machine);
            convert(device, converter, elements);
          });
    });
  }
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

void add_sweep() {
  add("sweep/float32/float8_e4m3fn", [] {
    const auto sweep = [conversion = Conversion({find_format("float32"), find_format("float8_e4m3fn")})] {
      require(
          judge(conversion, {kernel_subject(conversion, best_simd_target())}, {.exhaustive = true}).status ==
              Status::pass,
          "the sweep failed");
    };
    return std::pair{sweep, std::int64_t{1} << 32};
  })->UseRealTime();
}

/// On the host's one thread, and on the op's simulated machine with and without the monitor.
void add_op(const Op& op, const OpExample& example) {
  for (const std::string_view engine : {"native", "unchecked", "checked"}) {
    add(fmt::format("op/{}/{}/{}", op.name, example.name, engine), [&, engine] {
      const auto c = std::make_shared<OpCase>(example.make());
      const auto outputs = std::make_shared<Outputs>(op.prepare(*c));
      const auto work = [&op, c, outputs, engine,
                         machine = engine == "native" ? one_thread() : default_machine(op)] {
        std::optional<Monitor> monitor;
        Device device(machine, engine == "checked" ? &monitor.emplace(machine) : nullptr, 1);
        op.kernel({device}, *c, *outputs);
      };
      return std::pair{work, c->tensors.contains("updates")
                                 ? c->tensor("updates").size()
                                 : std::max(outputs->at("out").size(), c->tensors.begin()->second.size())};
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
  for (const char* to : {"float8_e4m3fn", "float8_e5m2", "bfloat16", "float16", "hifloat8"})
    add_cast("float32", to);
  for (const char* from : {"float8_e4m3fn", "int8", "float64"}) add_cast(from, "float32");
  add_cast("bfloat16", "float8_e4m3fn");
  add_cast("float16", "bfloat16");
  add_cast("int32", "int8");
  add_cast("float32", "int32", Rounding::toward_zero);
  add_cast("float32", "bfloat16", Rounding::stochastic);
  add_references();
  add_sweep();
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
