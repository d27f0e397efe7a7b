#include "cli/file_arguments.hpp"

#include <utility>

namespace exactile::cli {

RawLayout layout_of(const LayoutArguments& arguments) {
  RawLayout layout{arguments.offset, arguments.row_length, arguments.row_pitch};
  if (!arguments.byte_order.empty())
    layout.byte_order = parse_name<ByteOrder>(arguments.byte_order, "byte order");
  if (!arguments.packing.empty()) layout.packing = parse_name<Packing>(arguments.packing, "packing");
  return layout;
}

std::pair<RawLayout, RawLayout> layouts_of(const Arguments& arguments, const FileSide& main,
                                           const FileSide& other) {
  LayoutArguments first = arguments.layout;
  LayoutArguments second = arguments.other_layout;
  const auto pass_on = [&](auto LayoutArguments::* option) {
    if (second.*option == LayoutArguments{}.*option) second.*option = std::exchange(first.*option, {});
  };
  if (main.kind != FileKind::raw && other.kind == FileKind::raw) {
    for (const auto option :
         {&LayoutArguments::offset, &LayoutArguments::row_length, &LayoutArguments::row_pitch})
      pass_on(option);
  }
  const auto has_byte_order = [](const FileSide& side) {
    return side.kind == FileKind::raw && side.format.bytes() > 1;
  };
  if (!has_byte_order(main) && has_byte_order(other)) pass_on(&LayoutArguments::byte_order);
  if (can_pack(other.format) && second.packing.empty()) {
    second.packing = first.packing;
    if (!can_pack(main.format)) first.packing.clear();
  }
  return {layout_of(first), layout_of(second)};
}

}  // namespace exactile::cli
