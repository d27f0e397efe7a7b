#include "optimized/kernels/convert.hpp"

#include "optimized/kernels/map_rows.hpp"

namespace exactile {
namespace {

Index random_bytes(const Converter& converter) {
  return converter.needs_random_bits() ? sizeof(std::uint32_t) : 0;
}

}  // namespace

void convert(Device& device, const Converter& converter, const Elements& elements) {
  const bool is_random = converter.needs_random_bits();
  require(!is_random || elements.count == 0 || elements.random != nullptr,
          "stochastic rounding needs random bits");
  map_rows<2, 1>(device, static_cast<Index>(elements.count), 1,
                 {{{"in", elements.in, converter.in_bytes()},
                   {"random", reinterpret_cast<const std::byte*>(elements.random), random_bytes(converter)}}},
                 {{{"out", elements.out, converter.out_bytes()}}},
                 [&](const Slice<Index>& part, const auto& in, const auto& out) {
                   converter({in[0], out[0], static_cast<std::size_t>(part.size()),
                              is_random ? reinterpret_cast<const std::uint32_t*>(in[1]) : nullptr});
                 });
}

void convert(const Converter& converter, const Elements& elements) {
  Device host(host_machine());
  convert(host, converter, elements);
}

std::int64_t convert_capacity(const Machine& machine, const Converter& converter) {
  const std::array<Index, 3> row_bytes = {converter.in_bytes(), random_bytes(converter),
                                          converter.out_bytes()};
  return row_capacity(row_grain<Index>(row_bytes), tile_machine(machine));
}

}  // namespace exactile
