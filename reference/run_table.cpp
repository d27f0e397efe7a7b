#include "core/error.hpp"
#include "reference/convert.hpp"

namespace exactile::reference {
namespace {

/// The end of the stretch of codes from `first` in which no output can come back after it has changed:
/// half a binade, so that quiet and signalling NaNs are apart, with zero and infinity on their own.
Code end_of_stretch(const Format& from, Code first) {
  const Code magnitude = first & from.magnitude_mask();
  if (from.bits <= 16 || magnitude == 0) return first;
  if (from.is_integer()) return first | from.magnitude_mask();
  if (from.has_infinity() && magnitude == from.infinity_code()) return first;
  return first | low_bits(from.mantissa_bits - 1);
}

}  // namespace

bool has_run_table(const Conversion& conversion) {
  if (conversion.needs_random_bits()) return false;
  return conversion.from().bits <= 16 || (conversion.is_monotone() && conversion.to().bits <= 16);
}

RunTable run_table(const Conversion& conversion) {
  require(!conversion.needs_random_bits(),
          "stochastic rounding has no run table: its output depends on random bits");
  require(
      has_run_table(conversion),
      "{} has no run table: from a source over 16 bits, that needs a monotone rounding to 16 bits or fewer",
      conversion.id());
  const Format& from = conversion.from();
  RunTable table;
  for (Code first = 0;; ++first) {
    const Outcome outcome = convert(conversion, first);
    Code last = first;
    for (Code limit = end_of_stretch(from, first); last < limit;) {
      const Code middle = limit - (limit - last) / 2;
      if (convert(conversion, middle) == outcome) {
        last = middle;
      } else {
        limit = middle - 1;
      }
    }
    append_run(table, {first, last, outcome.code, outcome.specified});
    if (last == from.mask()) return table;
    first = last;
  }
}

}  // namespace exactile::reference
