#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "properties/judge/subject.hpp"
#include "properties/tests/e4m3fn.hpp"

namespace exactile {

/// `convert(input, index, count)` gives each output.
inline Subject elementwise(std::function<std::uint8_t(std::uint32_t, std::size_t, std::size_t)> convert) {
  return function_subject("faulty", [convert = std::move(convert)](const Elements& e) {
    for (std::size_t i = 0; i < e.count; ++i)
      e.out[i] = std::byte{convert(load_code(e.in, i, 4), i, e.count)};
  });
}

inline Subject with_faults(const Faults& faults) {
  return elementwise([=](std::uint32_t bits, std::size_t, std::size_t) { return to_e4m3fn(bits, faults); });
}

}  // namespace exactile
