#include "optimized/kernels/convert.hpp"

#include "cli/output.hpp"
#include "core/error.hpp"
#include "core/random.hpp"
#include "core/tensor_file.hpp"
#include "properties/ops/engine.hpp"
#include "reference/convert.hpp"
#include "simulator/monitor.hpp"

namespace exactile::cli {
namespace {

/// Small enough that a chunk is still in cache when it is converted and written.
constexpr std::int64_t kChunkBytes = 256 << 10;

/// The random bits of stochastic rounding, from a file or from a seed.
class RandomSource {
 public:
  RandomSource(const Arguments& arguments, const Conversion& conversion, const TensorReader& input)
      : path_(arguments.random),
        bits_(conversion.request().random_bits),
        generator_(arguments.seed.value_or(1)) {
    require(conversion.request().rounding == Rounding::stochastic || (path_.empty() && !arguments.seed),
            "--random and --seed need --round stochastic");
    if (path_.empty()) return;
    require(!arguments.seed, "--random and --seed both give the random bits; choose one");
    const int raw_bits = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(bits_, 8))));
    const TensorReader& file = file_.emplace(
        path_, is_npy(path_) ? std::nullopt : std::optional(find_format(fmt::format("uint{}", raw_bits))));
    require(file.layout().format.is_integer(), "{}: random bits must be integers, not {}", path_,
            file.layout().format.name);
    require(file.size() == input.size(), "{}: it has {} {} values for {} inputs", path_, file.size(),
            file.layout().format.name, input.size());
    const bool same_order = file.layout().fortran_order == input.layout().fortran_order;
    require(same_order, "{}: one of it and the input is in Fortran order, and the other is not", path_);
  }

  void next(std::span<std::uint32_t> values) {
    if (!file_) return generator_.fill(values, bits_);
    const Format& format = file_->layout().format;
    Bytes codes(values.size() * format.bytes());
    file_->read(codes);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Code code = load_code(codes.data(), i, format.bytes());
      if (code > low_bits(bits_) || (code & format.sign_bit()) != 0) {
        throw InputError("{}: value {} does not fit --random-bits {}", path_,
                         reference::decimal(format, code), bits_);
      }
      values[i] = static_cast<std::uint32_t>(code);
    }
  }

 private:
  std::string path_;
  int bits_;
  Random generator_;
  std::optional<TensorReader> file_;
};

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
  TensorReader reader(arguments.input, conversion.from());
  RandomSource random_source(arguments, conversion, reader);

  std::optional<Machine> machine;
  std::int64_t chunk = kChunkBytes / std::max(converter.in_bytes(), converter.out_bytes());
  if (engine == Engine::simulator) {
    machine = find_machine(arguments.machine.empty() ? "ipu-mk2" : arguments.machine);
    chunk = std::min(64 * chunk, convert_capacity(*machine, converter));
    require(chunk > 0, "a tile of {} is too small for one grain of this conversion", machine->name);
  }
  TensorWriter writer(arguments.output,
                      {conversion.to(), reader.layout().shape, reader.layout().fortran_order});

  const std::int64_t total = reader.size();
  Bytes in(std::min(chunk, total) * converter.in_bytes());
  Bytes out(std::min(chunk, total) * converter.out_bytes());
  std::vector<std::uint32_t> random(conversion.needs_random_bits() ? std::min(chunk, total) : 0);
  ProgressLine line;
  for (std::int64_t done = 0; done < total; done += chunk) {
    const Elements elements{in.data(), out.data(), static_cast<std::size_t>(std::min(chunk, total - done)),
                            random.empty() ? nullptr : random.data()};
    reader.read(std::span(in).first(elements.count * converter.in_bytes()));
    if (!random.empty()) random_source.next(std::span(random).first(elements.count));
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
