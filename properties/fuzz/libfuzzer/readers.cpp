// libFuzzer's entry for the file readers. The program's name picks one: fuzz_npy, fuzz_hex and so on.
// A reader may refuse its input with an InputError. Anything else that it throws is a finding.

#include <unistd.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/results_file.hpp"
#include "core/run_table.hpp"
#include "core/tensor_file.hpp"
#include "core/waivers.hpp"

namespace exactile {
namespace {

constexpr std::size_t kOptionBytes = 4;

/// The input's last bytes choose the options, so that a real file with any four added is a good seed.
void read_tensor_file(const std::string& extension, std::string_view input) {
  if (input.size() < kOptionBytes) return;
  const auto option = [&](std::size_t i) {
    return static_cast<unsigned char>(input[input.size() - kOptionBytes + i]);
  };
  const Path path =
      std::filesystem::temp_directory_path() / fmt::format("exactile-fuzz-{}.{}", getpid(), extension);
  std::ofstream(path, std::ios::binary) << input.substr(0, input.size() - kOptionBytes);

  std::optional<Format> format;
  if (option(0) != 0) format = all_formats()[option(0) % all_formats().size()];
  ReadOptions options{.raw = {.packing = static_cast<Packing>(option(1) % 3)}};
  if (extension == "bin")
    options.raw = {option(1) / 16, option(2) % 16, option(3) % 32, static_cast<ByteOrder>(option(2) / 128),
                   options.raw.packing};
  if (extension == "hex" && option(2) % 4 > 1) options.column = {option(3) % 2, option(2) % 4};
  if (option(3) >= 128) options.on_unknown = [](std::int64_t, std::int64_t) {};
  const bool takes_name = (extension == "npz" || extension == "safetensors") && option(2) % 2 == 1;

  const std::shared_ptr<void> remover(nullptr, [&](void*) { std::filesystem::remove(path); });
  TensorReader reader(Path(path.string() + (takes_name ? ":a" : "")), format, options);
  constexpr std::int64_t kChunk = 1000;
  for (std::int64_t left = reader.size(); left > 0; left -= kChunk) {
    Bytes codes(std::min(left, kChunk) * reader.layout().format.bytes());
    reader.read(codes);
  }
}

void read(const std::string& reader, std::string_view input) {
  if (reader == "table") {
    parse_run_table(input, find_format("uint8"), find_format("uint4"));
  } else if (reader == "waivers") {
    parse_waivers(input, {});
  } else if (reader == "results") {
    parse_results(input);
  } else {
    read_tensor_file(reader, input);
  }
}

}  // namespace
}  // namespace exactile

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::string reader = std::string(program_invocation_short_name).substr(std::strlen("fuzz_"));
  try {
    exactile::read(reader, {data, size});
  } catch (const exactile::InputError&) {
    return 0;
  }
  return 0;
}
