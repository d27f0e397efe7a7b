#include "cli/file_arguments.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"

namespace exactile::cli {

RawLayout layout_of(const LayoutArguments& arguments) {
  RawLayout layout{arguments.offset, arguments.row_length, arguments.row_pitch};
  if (!arguments.byte_order.empty())
    layout.byte_order = parse_name<ByteOrder>(arguments.byte_order, "byte order");
  if (!arguments.packing.empty()) layout.packing = parse_name<Packing>(arguments.packing, "packing");
  return layout;
}

void require_layout_applies(const LayoutArguments& arguments, const std::vector<FileSide>& files) {
  const RawLayout layout = layout_of(arguments);
  require(std::ranges::count(files, FileKind::raw, &FileSide::kind) > 0 ||
              (layout.offset == 0 && layout.row_length == 0 && layout.row_pitch == 0 &&
               layout.byte_order == ByteOrder::little),
          "an offset, a row pitch and a byte order are for raw files");
  require(layout.packing == Packing::none || std::ranges::any_of(files, can_pack, &FileSide::format),
          "packing is for codes that share a byte, such as 4-bit ones");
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
