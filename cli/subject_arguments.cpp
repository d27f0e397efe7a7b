#include "cli/subject_arguments.hpp"

#include <fmt/ranges.h>

#include "cli/file_arguments.hpp"
#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/numbers.hpp"

namespace exactile::cli {

std::optional<Program> program_of(const Arguments& arguments) {
  require(arguments.library.empty() == arguments.symbol.empty(), "--library and --symbol go together");
  require(arguments.library.empty() || arguments.command.empty(), "give --library or --command, not both");
  const bool has_program = !arguments.library.empty() || !arguments.command.empty();
  require((has_program && arguments.conversion.any_given()) ||
              (!arguments.random_argument && arguments.layout.packing.empty()),
          "--packing and --random-argument need a conversion, and --library or --command");
  if (!has_program) return std::nullopt;
  // A name that is no file here, such as libm.so.6, is left to the loader's own search.
  const bool is_path =
      std::filesystem::exists(arguments.library) || arguments.library.find('/') != std::string::npos;
  return Program{
      is_path ? std::filesystem::absolute(arguments.library).lexically_normal().string() : arguments.library,
      arguments.symbol, arguments.command, timeout_of(arguments)};
}

void note_program(Run& run, const Program& program) {
  if (std::filesystem::is_regular_file(program.library))
    run.input_hashes[program.library] = hash_file(program.library);
}

double timeout_of(const Arguments& arguments, double usual) {
  const double timeout = arguments.timeout.value_or(usual);
  require(timeout > 0 && timeout <= 1e6, "--timeout must be above 0, and at most 1000000 seconds");
  return timeout;
}

CallingConvention convention_of(const Arguments& arguments) {
  return {layout_of(arguments.layout).packing, arguments.random_argument};
}

Waivers waivers_of(const Arguments& arguments) {
  return arguments.waivers.empty() ? Waivers{} : read_waivers(arguments.waivers);
}

Shard shard_of(const Arguments& arguments) {
  const std::string_view text = arguments.shard;
  if (text.empty()) return {};
  const std::size_t slash = text.find('/');
  const Shard shard{
      parse_number<std::int64_t>(text.substr(0, slash)).value_or(-1),
      slash == std::string_view::npos ? 0 : parse_number<std::int64_t>(text.substr(slash + 1)).value_or(0)};
  require(shard.index >= 0 && shard.index < shard.count && shard.count <= 1'000'000,
          "--shard takes I/N, with I from 0 to N - 1, not '{}'", text);
  return shard;
}

std::string job_of(const Arguments& a, const std::string& build) {
  return fmt::format(
      "{:016x}", hash_text(fmt::format(
                     "{}", std::tuple(a.conversion.any_given() ? a.conversion.resolve().id() : "", a.words,
                                      a.symbol, a.command, a.tiler, a.machine, a.tolerance, a.layout.packing,
                                      a.random_argument, a.seed.value_or(1), a.full, a.exhaustive, build))));
}

}  // namespace exactile::cli
