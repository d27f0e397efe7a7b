#include "cli/arguments.hpp"

#include "core/error.hpp"

namespace exactile::cli {
namespace {

/// `quarter` alone is a format only beside --metadata, which says which.
Format side(const std::string& name, std::optional<int> own_scale, const ConversionArguments& arguments) {
  const std::optional<int> metadata = arguments.metadata;
  require(metadata || !same_name(name, "quarter"),
          "'quarter' needs --metadata; or name quarter_f143 or quarter_f152");
  const Format stated = unpack_quarter_metadata(static_cast<std::uint8_t>(metadata.value_or(0)));
  const Format format = same_name(name, "quarter") ? stated.scaled(0) : find_format(name);

  std::optional<int> scale = own_scale;
  if (format.is_quarter && !own_scale) scale = metadata ? stated.scale : arguments.scale;
  require(!metadata || own_scale || !format.is_quarter || format.name == stated.name,
          "--metadata 0x{:02x} means {}, not {}", metadata.value_or(0), stated.name, format.name);
  require(!scale || format.scale == 0, "the scale of {} is given twice", name);
  return scale ? with_quarter_scale(format, *scale) : format;
}

}  // namespace

bool ConversionArguments::any_given() const {
  return !from.empty() || !to.empty() || !round.empty() || !profile.empty() || saturate || scale ||
         from_scale || to_scale || metadata || random_bits;
}

Conversion ConversionArguments::resolve() const {
  require(!from.empty() && !to.empty(), "a conversion needs both --from and --to");
  require(!scale || !metadata, "--scale and --metadata both give the scale; choose one");
  ConversionRequest request{
      side(from, from_scale, *this),           side(to, to_scale, *this), std::nullopt, saturate, profile,
      random_bits.value_or(kDefaultRandomBits)};
  if (scale || metadata) {
    const char* option = scale ? "--scale" : "--metadata";
    const int takers =
        (request.from.is_quarter && !from_scale ? 1 : 0) + (request.to.is_quarter && !to_scale ? 1 : 0);
    require(takers > 0, "{} needs a quarter format that has no other scale, and neither {} nor {} is one",
            option, from, to);
    require(takers < 2, "{} is ambiguous between two quarters; use --from-scale and --to-scale", option);
  }
  if (!round.empty()) request.rounding = parse_name<Rounding>(round, "rounding mode");
  require(!random_bits || request.rounding == Rounding::stochastic, "--random-bits needs --round stochastic");
  return Conversion(request);
}

}  // namespace exactile::cli
