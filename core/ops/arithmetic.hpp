#pragma once

#include "core/policy.hpp"

namespace exactile {

enum class Operation { divide, multiply, add, subtract };
constexpr auto names_of(Operation) { return spellings("divide", "multiply", "add", "subtract"); }

/// The rules of an op's arithmetic. All round to nearest even, and give one positive quiet NaN.
enum class Arithmetic { ieee, ipu, ipu_nanoo, ascend };
constexpr auto names_of(Arithmetic) { return spellings("ieee", "ipu", "ipu-nanoo", "ascend"); }

constexpr OnOverflow half_overflow(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::ipu_nanoo) return OnOverflow::nan;
  return arithmetic == Arithmetic::ipu ? OnOverflow::saturate : OnOverflow::ieee;
}

/// Whether float32 division takes subnormal operands and results as zero. Assumed for the IPU.
constexpr bool flushes_division(Arithmetic arithmetic) { return arithmetic != Arithmetic::ieee; }

}  // namespace exactile
