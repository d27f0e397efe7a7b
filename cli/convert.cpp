#include "optimized/kernels/convert.hpp"

#include "cli/file_arguments.hpp"
#include "cli/output.hpp"
#include "core/error.hpp"
#include "core/random.hpp"
#include "core/tensor_files/random_bits.hpp"
#include "properties/ops/engine.hpp"
#include "reference/convert.hpp"
#include "simulator/monitor.hpp"

namespace exactile::cli {
namespace {

/// Small enough that a chunk is still in cache when it is converted and written.
constexpr std::int64_t kChunkBytes = 256 << 10;

bool convert_checked(const Machine& machine, const Converter& converter, const Elements& elements) {
  Monitor monitor(machine);
  Device device(machine, &monitor);
  convert(device, converter, elements);
  for (const Diagnostic& diagnostic : monitor.report().diagnostics)
    fmt::print(stderr, "{}: {}\n", name_of(diagnostic.fault), diagnostic.message);
  return monitor.report().diagnostics.empty();
}

}  // namespace

int convert_command(const Arguments& arguments) {
  const Conversion conversion = arguments.conversion.resolve();
  const auto engine = parse_name<Engine>(arguments.engine, "engine");
  require(arguments.machine.empty() || engine == Engine::simulator, "--machine needs --engine simulator");
  const Converter converter(conversion);
  const TensorPath input(arguments.input);
  const TensorPath output(arguments.output);
  const auto [in_layout, out_layout] =
      layouts_of(arguments, {input.kind, conversion.from()}, {output.kind, conversion.to()});
  const bool is_stochastic = conversion.request().rounding == Rounding::stochastic;
  require(is_stochastic || (arguments.random.empty() && !arguments.seed),
          "--random and --seed need --round stochastic");
  require(arguments.random.empty() || !arguments.seed,
          "--random and --seed both give the random bits; choose one");
  const bool keeps_order = (output.kind == FileKind::npy || output.kind == FileKind::npz) && !is_stochastic &&
                           out_layout.packing == Packing::none;
  TensorReader reader(input, conversion.from(), {.raw = in_layout, .keep_fortran_order = keeps_order});
  const int random_bits = conversion.request().random_bits;
  Random generator(arguments.seed.value_or(1));
  std::optional<RandomBitsReader> random_file;
  if (!arguments.random.empty()) random_file.emplace(Path(arguments.random), random_bits, reader.layout());

  std::optional<Machine> machine;
  std::int64_t chunk = kChunkBytes / std::max(converter.in_bytes(), converter.out_bytes());
  if (engine == Engine::simulator) {
    machine = find_machine(arguments.machine.empty() ? "ipu-mk2" : arguments.machine);
    chunk = std::min(64 * chunk, convert_capacity(*machine, converter)) / 8 * 8;
    require(chunk > 0, "a tile of {} is too small for one grain of this conversion", machine->name);
  }
  TensorWriter writer(output, {conversion.to(), reader.layout().shape, reader.layout().fortran_order},
                      out_layout);

  const std::int64_t total = reader.size();
  Bytes in(std::min(chunk, total) * converter.in_bytes());
  Bytes out(std::min(chunk, total) * converter.out_bytes());
  std::vector<std::uint32_t> random(conversion.needs_random_bits() ? std::min(chunk, total) : 0);
  ProgressLine line;
  for (std::int64_t done = 0; done < total; done += chunk) {
    const Elements elements{in.data(), out.data(), static_cast<std::size_t>(std::min(chunk, total - done)),
                            random.empty() ? nullptr : random.data()};
    reader.read(std::span(in).first(elements.count * converter.in_bytes()));
    const auto bits = std::span(random).first(std::min(random.size(), elements.count));
    random_file ? random_file->read(bits) : generator.fill(bits, random_bits);
    if (engine == Engine::reference) reference::convert(conversion, elements);
    if (engine == Engine::native) convert(converter, elements);
    if (machine && !convert_checked(*machine, converter, elements)) return 1;
    writer.write(std::span(out).first(elements.count * converter.out_bytes()));
    line.show(static_cast<double>(done) / static_cast<double>(total), arguments.input);
  }
  writer.commit();
  return 0;
}

}  // namespace exactile::cli
