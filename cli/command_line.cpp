#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <span>

#include "cli/arguments.hpp"
#include "core/error.hpp"
#include "core/shell_command.hpp"

namespace exactile::cli {
namespace {

constexpr int kCouldNotCheck = 2;

void add_conversion(CLI::App& command, ConversionArguments& c) {
  CLI::App& group = *command.add_option_group("Conversion");
  group.add_option("--from", c.from, "Source format; see `exactile list formats`");
  group.add_option("--to", c.to, "Target format");
  group.add_option("--round", c.round,
                   "nearest-even, nearest-away, toward-zero, up, down, odd, hybrid or stochastic");
  group.add_flag("--saturate", c.saturate, "Overflow and infinities give the largest value");
  group.add_option("--profile", c.profile,
                   "Follow an outside library or device; see `exactile list profiles`");
  group.add_option("--scale", c.scale, "The quarter's scale: value = code * 2^scale");
  group.add_option("--from-scale", c.from_scale, "The source quarter's scale");
  group.add_option("--to-scale", c.to_scale, "The target quarter's scale");
  group.add_option("--metadata", c.metadata, "The quarter's metadata byte, which gives format and scale")
      ->check(CLI::Range(0, 255));
  group.add_option("--random-bits", c.random_bits,
                   "Random bits for each stochastic rounding, 1 to 32 (default 16)");
}

void add_reporting(CLI::App& command, Arguments& a) {
  CLI::App& group = *command.add_option_group("Report");
  group.add_option("--out", a.out,
                   "Folder for results.json, report.html, junit.xml, summary.md and replay files");
  group.add_option("--label", a.label, "The subject's name");
  group.add_option("--meta", a.meta, "KEY=VALUE to record, such as a device or firmware; repeatable")
      ->allow_extra_args(false);
}

void add_layout(CLI::App& command, LayoutArguments& l, const std::string& prefix, const char* title,
                bool with_rows = true) {
  CLI::App& group = *command.add_option_group(title);
  if (with_rows) {
    group.add_option(prefix + "offset", l.offset, "Bytes before a raw file's first element");
    group.add_option(prefix + "row-length", l.row_length, "Elements in each padded row");
    group.add_option(prefix + "row-pitch", l.row_pitch, "Bytes from the start of one row to the next");
  }
  group.add_option(prefix + "byte-order", l.byte_order, "little (default) or big");
  group.add_option(prefix + "packing", l.packing, "low-first or high-first, where codes share a byte");
}

void add_program(CLI::App& command, Arguments& a) {
  CLI::App& group = *command.add_option_group("Your code");
  group.add_option("--library", a.library, "A shared library");
  group.add_option("--symbol", a.symbol,
                   "Its void f(const void *in, void *out, size_t count); for an op, see exactile_op.h");
  group.add_option("--command", a.command,
                   "A shell command, with raw inputs on its stdin and raw outputs on its stdout");
  group.add_option("--timeout", a.timeout, "Seconds for one call (default 10)");
}

void add_calling_convention(CLI::App& command, Arguments& a) {
  command.add_option("--packing", a.layout.packing,
                     "low-first or high-first, if your code packs 4-bit codes");
  command.add_flag("--random-argument", a.random_argument,
                   "The symbol takes a fourth argument, const uint32_t *random, for stochastic rounding");
}

void add_policy(CLI::App& command, Arguments& a) {
  CLI::App& group = *command.add_option_group("Policy");
  group.add_option("--tolerance", a.tolerance,
                   "exact (default), neighbour, steps=N, quotient or statistical[=FALSE_ALARM_RATE]");
  group.add_option("--waivers", a.waivers, "A TOML file of accepted failures");
}

void add_shard(CLI::App& command, Arguments& a) {
  command.add_option("--shard", a.shard,
                     "I/N: do part I of N, counting from 0; `exactile report` merges the parts");
}

void add_op(CLI::App& command, Arguments& a) {
  command.add_option("op", a.op, "See `exactile list ops`")->required();
  command.add_option("--planner", a.planner, "balanced (default) or published");
  command.add_option("--machine", a.machine, "A name from `exactile list machines`, or a .toml file");
}

void add_seed(CLI::App& command, Arguments& a, const char* help) {
  command.add_option("--seed", a.seed, help)->check(CLI::NonNegativeNumber);
}

/// An empty value would read as an option left out: with `--command "$UNSET"`, our own kernel would pass.
void refuse_empty_words(std::span<char*> words) {
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view before = words[i - 1];
    require(!word.empty() || before == "--label", "the argument after '{}' is empty", before);
    require(!word.starts_with("--") || word.find('=') != word.size() - 1, "{} has no value", word);
  }
}

int run(int argc, char** argv) {
  refuse_empty_words({argv, argv + argc});
  Arguments a{.command_line = shell_command({argv, argv + argc})};
  CLI::App app(
      "Exactile checks low-precision accelerator code: every bit for every input, every tiling for every "
      "shape.\n"
      "Exit status: 0 conforms, 1 does not, 2 could not check.",
      "exactile");
  app.set_version_flag("--version", "exactile " EXACTILE_VERSION);
  app.require_subcommand(0, 1);
  int status = kCouldNotCheck;
  const auto command = [&](const char* name, const char* help, int (*action)(const Arguments&)) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&, action] { status = action(a); });
  };

  command("list", "Show formats, modes, profiles, ops, machines, targets and checks", list_command)
      .add_option("what", a.words, "Only these lists");

  CLI::App& check = command("check", "Run the built-in suite, or judge your conversion or op", check_command);
  check.add_option("patterns", a.words,
                   "Globs over check ids, such as 'convert/float32/*' or law; or your op, then KEY=VALUE "
                   "limits on its cases");
  add_seed(check, a, "Seed for all sampling (default 1)");
  check.add_flag("--full", a.full, "Every mode, scale and SIMD target of every pair");
  check.add_flag("--exhaustive", a.exhaustive, "Sweep all 2^32 inputs of 32-bit sources");
  check.add_option("--machine", a.machine, "Simulate only this machine: a name or a .toml file");
  add_shard(check, a);
  add_calling_convention(check, a);
  add_conversion(check, a.conversion);
  add_program(check, a);
  add_policy(check, a);
  add_reporting(check, a);

  CLI::App& prove =
      command("prove", "Prove the planners for every shape, and the rounding core for every 64-bit input",
              prove_command);
  prove.add_option("patterns", a.words, "Globs over proof ids");
  prove.add_flag("--full", a.full, "Also every mode of every provable conversion");
  prove.add_option("--export", a.export_folder, "Folder for each obligation as SMT-LIB 2");
  add_reporting(prove, a);

  CLI::App& vectors = command("vectors", "Write a stimulus pack to run elsewhere", vectors_command);
  vectors.add_option("op", a.words, "In place of a conversion: an op, then KEY=VALUE limits on its cases");
  vectors.add_option("--out", a.out, "The pack's folder")->required();
  vectors.add_option("--type", a.file_type, "bin (default), npy, npz, safetensors or hex");
  vectors.add_option("--cases", a.cases, "How many of an op (default 32)")->check(CLI::Range(1, 100'000));
  vectors.add_flag("--exhaustive", a.exhaustive, "All 2^32 inputs of a 32-bit source");
  add_seed(vectors, a, "Seed for the sampled inputs (default 1)");
  add_conversion(vectors, a.conversion);
  add_layout(vectors, a.layout, "--", "Layout of the files", false);

  CLI::App& verify = command("verify", "Judge recorded outputs: a dump or a run table", verify_command);
  verify.add_option("op", a.words, "In place of a conversion: an op, then its KEY=VALUE as for `run`");
  verify.add_option("--input", a.input,
                    "The inputs; or hex lines of `input output [flags]`, as TestFloat writes");
  verify
      .add_option("--output", a.outputs, "The subject's outputs; NAME=FILE for each further output of an op")
      ->allow_extra_args(false);
  verify.add_option("--pack", a.pack,
                    "A folder from `exactile vectors`, in place of --input and the conversion");
  verify.add_option("--random", a.random, "File with each element's random bits, for stochastic rounding");
  verify.add_option("--table", a.table, "CSV of first,last,output in 0x hex, covering every input");
  add_conversion(verify, a.conversion);
  add_layout(verify, a.layout, "--",
             "Layout of the output; or of the input, where it means nothing for the output");
  add_layout(verify, a.other_layout, "--input-", "Layout of the input");
  add_policy(verify, a);
  add_reporting(verify, a);

  add_conversion(command("table", "Print the reference's run table", table_command), a.conversion);

  CLI::App& convert =
      command("convert", "Convert a .bin, .npy, .npz, .safetensors or .hex file", convert_command);
  convert.add_option("in", a.input, "Input file")->required();
  convert.add_option("out", a.output, "Output file")->required();
  convert.add_option("--engine", a.engine, "reference, simulator or native (default)");
  convert.add_option("--machine", a.machine, "The simulator's machine (default ipu-mk2)");
  convert.add_option("--random", a.random, "File with each element's random bits, for stochastic rounding");
  add_seed(convert, a, "Seed for those bits instead (default 1)");
  add_conversion(convert, a.conversion);
  add_layout(convert, a.layout, "--", "Layout of IN; or of OUT, where it means nothing for IN");
  add_layout(convert, a.other_layout, "--output-", "Layout of OUT", false);

  CLI::App& run_op =
      command("run", "Run a tiled op on files, and write out.npy in the --out folder", run_command);
  add_op(run_op, a);
  run_op.add_option("keys", a.words,
                    "KEY=VALUE; a tensor's value is a file, with NAME.format=, NAME.shape=, NAME.offset= and "
                    "so on if it needs them");
  run_op.add_option("--engine", a.engine, "reference, simulator or native (default)");
  add_reporting(run_op, a);

  CLI::App& plan = command("plan", "Print an op's plan as JSON", plan_command);
  add_op(plan, a);
  plan.add_option("case", a.input, "JSON file with each tensor's shape, and the attributes")->required();

  CLI::App& fuzz = command("fuzz", "Start or resume a fuzz campaign", fuzz_command);
  fuzz.add_option("patterns", a.words,
                  "convert, op, plan or an op's name; with your code, as for `check`; with --tiler, "
                  "KEY=VALUE limits on shapes");
  fuzz.add_option("--time", a.seconds, "Seconds to run for")->required();
  fuzz.add_option("--cases", a.cases, "Stop sooner, after this many")->check(CLI::PositiveNumber);
  fuzz.add_option("--jobs", a.jobs, "Worker processes (default: one for each processor)")
      ->check(CLI::Range(1, 4096));
  fuzz.add_option("--tiler", a.tiler, "A shell command that reads a shape as JSON and prints its plan");
  fuzz.add_option("--machine", a.machine, "Only this machine: a name or a .toml file");
  fuzz.add_option("--tolerance", a.tolerance, "As for `check`");
  add_seed(fuzz, a, "Seed of the campaign (default 1)");
  add_shard(fuzz, a);
  add_calling_convention(fuzz, a);
  add_conversion(fuzz, a.conversion);
  add_program(fuzz, a);
  add_reporting(fuzz, a);

  CLI::App& faults =
      command("faults", "Measure the suite against its catalogue of seeded faults", faults_command);
  faults.add_option("patterns", a.words, "Kinds, tiers or globs over ids, such as R1, proof or 'M*'");
  faults.add_flag("--steering", a.steering,
                  "Also compare steered and plain campaigns on the rare faults, over ten seeds");
  add_seed(faults, a, "Seed for all sampling (default 1)");
  add_reporting(faults, a);

  CLI::App& replay =
      command("replay", "Run a saved failure again; exit status 1 if it reproduces", replay_command);
  replay.add_option("files", a.words, "Files from a report's failures folder, or folders of them")
      ->required();
  add_program(replay, a);
  add_reporting(replay, a);

  CLI::App& report = command("report", "Merge runs and render them again", report_command);
  report.add_option("folders", a.words, "Folders that each hold a results.json")->required();
  report.add_option("--baseline", a.baseline, "An earlier run's folder, to show what has changed since");
  add_reporting(report, a);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kCouldNotCheck;
  }
  if (app.get_subcommands().empty()) fmt::print(stderr, "{}", app.help());
  require(std::fflush(stdout) == 0, "cannot write to standard output");
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "exactile: %s\n", error.what());
    return kCouldNotCheck;
  }
}

}  // namespace exactile::cli
