#include "optimized/simd/cast_loop.hpp"

namespace exactile {

CastLoop make_cast_loop(const Cast& cast, const SimdTarget& target) {
  for (const auto make : {instruction_loop, integer_loop, table_loop, narrowing_loop}) {
    if (const CastLoop loop = make(cast, target); loop.run != nullptr) return loop;
  }
  return general_loop(cast, target);
}

}  // namespace exactile
