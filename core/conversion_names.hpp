#pragma once

#include "core/conversion.hpp"

namespace exactile {

/// A conversion by the names that the command line takes. A format or a profile may be a .toml file.
struct ConversionNames {
  std::string from;
  std::string to;
  std::string round;
  bool saturate = false;
  std::string profile;
  int random_bits = kDefaultRandomBits;

  Conversion resolve() const {
    ConversionRequest request{find_format(from), find_format(to), std::nullopt,
                              saturate,          profile,         random_bits};
    if (!round.empty()) request.rounding = parse_name<Rounding>(round, "rounding mode");
    return Conversion(request);
  }
};

}  // namespace exactile
