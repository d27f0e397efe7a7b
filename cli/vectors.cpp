#include "cli/file_arguments.hpp"
#include "cli/op_arguments.hpp"
#include "core/error.hpp"
#include "properties/ops/stimulus_pack.hpp"

namespace exactile::cli {

int vectors_command(const Arguments& arguments) {
  require(arguments.words.empty() == arguments.conversion.any_given(),
          "vectors needs a conversion or an op, and not both");
  PackOptions options{"." + arguments.file_type, arguments.seed.value_or(1), arguments.exhaustive,
                      layout_of(arguments.layout)};
  require(options.layout.byte_order == ByteOrder::little || !is_tensor_file("pack" + options.extension) ||
              TensorPath("pack" + options.extension).kind == FileKind::raw,
          "--byte-order is for --type bin");
  if (arguments.words.empty()) {
    require(!arguments.cases, "--cases is for ops");
    const Conversion conversion = arguments.conversion.resolve();
    require(
        options.layout.packing == Packing::none || can_pack(conversion.from()) || can_pack(conversion.to()),
        "packing is for codes that share a byte, such as 4-bit ones");
    fmt::print("{}\n", write_pack(arguments.out, conversion, options));
    fmt::print("then: exactile verify --pack {} --output FILE\n", arguments.out);
    return 0;
  }
  require(!arguments.exhaustive, "--exhaustive is for conversions");
  options.cases = arguments.cases.value_or(options.cases);
  options.pins = keys_of(std::span(arguments.words).subspan(1));
  fmt::print("{}\n", write_pack(arguments.out, find_op(arguments.words.front()), options));
  fmt::print("then put each case's outputs, such as out.bin, in its folder, and: exactile verify --pack {}\n",
             arguments.out);
  return 0;
}

}  // namespace exactile::cli
