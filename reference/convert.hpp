#pragma once

#include <string>

#include "core/codes.hpp"
#include "core/conversion.hpp"
#include "core/run_table.hpp"
#include "reference/outcome.hpp"

namespace exactile::reference {

/// What the conversion must give for one input. `random` is read only by stochastic rounding.
Outcome convert(const Conversion& conversion, Code input, std::uint32_t random = 0);
Outcome convert(const Cast& cast, Code input, std::uint32_t random = 0);
void convert(const Conversion& conversion, const Elements& elements);

/// The same model on unbounded integers: slower, and the definition.
Outcome convert_unbounded(const Conversion& conversion, Code input, std::uint32_t random = 0);

/// Whether the outputs come in few enough runs to list.
bool has_run_table(const Conversion& conversion);
/// Throws an InputError that says why, if they do not.
RunTable run_table(const Conversion& conversion);

/// The value of a code in decimal: exact up to 17 digits, and marked with `...` where it goes on.
std::string decimal(const Format& format, Code code);

}  // namespace exactile::reference
