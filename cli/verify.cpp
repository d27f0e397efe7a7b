#include <fmt/ranges.h>

#include <future>

#include "cli/file_arguments.hpp"
#include "cli/op_arguments.hpp"
#include "cli/output.hpp"
#include "cli/subject_arguments.hpp"
#include "core/error.hpp"
#include "core/hash.hpp"
#include "properties/judge/dump.hpp"
#include "properties/judge/judge.hpp"
#include "properties/judge/verdict.hpp"
#include "properties/ops/op_dump.hpp"
#include "properties/ops/stimulus_pack.hpp"

namespace exactile::cli {
namespace {

/// Hashes the files on another thread while `judge` reads them.
template <class Judge>
void judge_files(Run& run, const std::vector<Path>& files, Judge judge) {
  std::future hashes = std::async(std::launch::async, [&] {
    std::map<std::string, std::string> by_name;
    for (const Path& file : files) by_name[file.string()] = hash_file(file);
    return by_name;
  });
  run.results = {judge()};
  run.input_hashes.merge(hashes.get());
}

/// Lets a comparison tell whether two dumps have the same inputs. `words` has what the files do not say.
void note_inputs(Run& run, const std::vector<Path>& files, std::string words) {
  for (const Path& file : files) words += run.input_hashes.at(file.string());
  run.results.front().details[kSample] = fmt::format("{:016x}", hash_text(words));
}

void refuse_input_layout(const Arguments& arguments, const char* why) {
  require(arguments.other_layout == LayoutArguments{}, "--input-offset and the like do not apply: {}", why);
}

/// Layout options that are left out follow the pack's own.
Arguments with_layout_of(Arguments arguments, const StimulusPack& pack, FileKind kind, const Format& format) {
  const RawLayout usual = applicable(pack.layout, kind, format);
  if (arguments.layout.byte_order.empty() && usual.byte_order != ByteOrder::little)
    arguments.layout.byte_order = name_of(usual.byte_order);
  if (arguments.layout.packing.empty()) arguments.layout.packing = name_of(usual.packing);
  return arguments;
}

void verify_table(Run& run, const Arguments& arguments, const JudgeOptions& options) {
  require(arguments.input.empty() && arguments.outputs.empty() && arguments.pack.empty() &&
              arguments.words.empty(),
          "give --table or a dump, not both");
  require(arguments.random.empty() && arguments.layout == LayoutArguments{} &&
              arguments.other_layout == LayoutArguments{},
          "--random and the layout options are for a dump, not for --table");
  const Conversion conversion = arguments.conversion.resolve();
  const std::string text = read_text(arguments.table, kMaxRunTableBytes);
  const RunTable table =
      reading(arguments.table, [&] { return parse_run_table(text, conversion.from(), conversion.to()); });
  judge_files(run, {arguments.table}, [&] {
    return judge_table(conversion, table, Path(arguments.table).filename().string(), {}, options);
  });
}

void verify_dump(Run& run, const Conversion& conversion, DumpFiles files, const std::string& random,
                 const JudgeOptions& options) {
  require(random.empty() || conversion.request().rounding == Rounding::stochastic,
          "--random needs --round stochastic");
  std::vector<Path> inputs = {files.input.file};
  if (!random.empty()) inputs.push_back(files.random.emplace(Path(random)).file);
  std::vector<Path> hashed = inputs;
  hashed.push_back(files.output.file);
  judge_files(run, hashed, [&] { return judge_dump(conversion, files, options); });
  note_inputs(run, inputs, files.input.array);
}

void verify_own_inputs(Run& run, const Arguments& arguments, const JudgeOptions& options) {
  require(arguments.outputs.size() <= 1, "a conversion has one --output");
  require(!arguments.input.empty() || !arguments.outputs.empty(),
          "verify needs --input and --output, or --pack, or --table");
  const Conversion conversion = arguments.conversion.resolve();
  const TensorPath input =
      dump_path(arguments.input.empty() ? arguments.outputs.front() : arguments.input, conversion);
  const TensorPath output =
      dump_path(arguments.outputs.empty() ? arguments.input : arguments.outputs.front(), conversion);
  require(input.kind == FileKind::hex || (!arguments.input.empty() && !arguments.outputs.empty()),
          "verify needs both --input and --output");
  const auto [output_layout, input_layout] =
      layouts_of(arguments, {output.kind, conversion.to()}, {input.kind, conversion.from()});
  verify_dump(run, conversion, {input, output, input_layout, output_layout}, arguments.random, options);
}

void verify_op(Run& run, const Arguments& arguments, const Op& op, const std::vector<OpDump>& dumps,
               const RawLayout& layout, const Tolerance& tolerance, const std::vector<Path>& inputs) {
  require(!arguments.conversion.any_given() && arguments.random.empty(),
          "{} is an op, and takes no conversion and no --random", op.name);
  std::vector<Path> hashed = inputs;
  std::vector<FileSide> sides;
  for (const OpDump& dump : dumps) {
    const Outputs due = op.outputs(dump.c);
    for (const auto& [name, file] : dump.outputs) {
      const TensorPath path(file);
      hashed.push_back(path.file);
      if (due.contains(name)) sides.push_back({path.kind, due.at(name).format});
    }
  }
  require_layout_applies(arguments.layout, sides);
  judge_files(run, hashed, [&] { return judge_op_dumps(op, dumps, layout, tolerance); });
  note_inputs(run, inputs, fmt::format("{}", arguments.words));
}

void verify_own_case(Run& run, const Arguments& arguments, const JudgeOptions& options) {
  require(!arguments.conversion.any_given() && arguments.input.empty(),
          "an op's inputs are given as KEY=FILE, with no conversion and no --input");
  refuse_input_layout(arguments, "an op's inputs take NAME.offset= and so on");
  const Op& op = find_op(arguments.words.front());
  const auto words = std::span(arguments.words).subspan(1);
  OpDump dump{read_case(op, words)};
  for (const std::string& output : arguments.outputs) {
    const std::size_t equals = std::filesystem::exists(output) ? std::string::npos : output.find('=');
    const std::string name = equals == std::string::npos ? "out" : output.substr(0, equals);
    require(dump.outputs.emplace(name, output.substr(equals + 1)).second, "--output gives {} twice", name);
  }
  std::vector<Path> inputs;
  for (const auto& [key, value] : keys_of(words)) {
    if (dump.c.tensors.contains(key))
      inputs.push_back(is_tensor_file(value) ? TensorPath(value).file : Path(value));
  }
  verify_op(run, arguments, op, {dump}, layout_of(arguments.layout), options.tolerance, inputs);
}

void verify_pack(Run& run, const Arguments& arguments, const JudgeOptions& options) {
  require(arguments.input.empty() && arguments.words.empty(), "a pack has its own inputs");
  refuse_input_layout(arguments, "a pack states the layout of its inputs");
  require(arguments.outputs.size() <= 1, "a pack has one --output");
  const StimulusPack pack = read_pack(arguments.pack);
  const Path where = arguments.outputs.empty() ? arguments.pack : arguments.outputs.front();
  if (pack.conversion) {
    // The same inputs may be held to another profile or mode.
    const Conversion conversion =
        arguments.conversion.any_given() ? arguments.conversion.resolve() : *pack.conversion;
    require(conversion.from() == pack.conversion->from(), "the pack's inputs are {}",
            pack.conversion->from().label());
    const TensorPath input(pack.input);
    const TensorPath output(std::filesystem::is_directory(where) ? find_tensor_file(where, "output") : where);
    const RawLayout layout = layout_of(with_layout_of(arguments, pack, output.kind, conversion.to()).layout);
    return verify_dump(run, conversion,
                       {input, output, applicable(pack.layout, input.kind, conversion.from()), layout},
                       arguments.random, options);
  }
  std::vector<OpDump> dumps;
  for (const auto& [folder, c, outputs] : pack.cases) {
    OpDump& dump = dumps.emplace_back(OpDump{c});
    for (const std::string& name : outputs) dump.outputs[name] = find_tensor_file(where / folder, name);
  }
  RawLayout layout = layout_of(arguments.layout);
  if (arguments.layout.byte_order.empty()) layout.byte_order = pack.layout.byte_order;
  if (arguments.layout.packing.empty()) layout.packing = pack.layout.packing;
  verify_op(run, arguments, *pack.op, dumps, layout, options.tolerance,
            {Path(arguments.pack) / "manifest.json"});
}

}  // namespace

int verify_command(const Arguments& arguments) {
  std::string name = arguments.outputs.empty() ? arguments.input + arguments.table + arguments.pack
                                               : arguments.outputs.front();
  Run run = begin_run(arguments, Path(name.substr(0, name.find_last_not_of('/') + 1)).filename().string());
  const Waivers waivers = waivers_of(arguments);
  {
    ProgressLine line;
    const JudgeOptions options{.progress = [&](double done) { line.show(done, run.label); },
                               .tolerance = Tolerance::parse(arguments.tolerance),
                               .waivers = waivers};
    auto* verify = arguments.words.empty() ? verify_own_inputs : verify_own_case;
    if (!arguments.pack.empty()) verify = verify_pack;
    if (!arguments.table.empty()) verify = verify_table;
    verify(run, arguments, options);
  }
  return finish_run(arguments, std::move(run), waivers);
}

}  // namespace exactile::cli
