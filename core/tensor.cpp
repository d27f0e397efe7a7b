#include "core/tensor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"

namespace exactile {

std::int64_t element_count(const Shape& shape) {
  require(shape.size() <= kMaxRank, "a shape has {} dimensions; the limit is {}", shape.size(), kMaxRank);
  std::int64_t nonzero_product = 1;
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) throw InputError("shape {} has a negative extent", to_string(shape));
    empty = empty || extent == 0;
    if (__builtin_mul_overflow(nonzero_product, std::max<std::int64_t>(extent, 1), &nonzero_product) ||
        nonzero_product > kMaxElements)
      throw InputError("shape {} is past the limit of 2^48 elements", to_string(shape));
  }
  return empty ? 0 : nonzero_product;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

void require_format(const TensorView& tensor, std::string_view what,
                    std::initializer_list<std::string_view> names) {
  require(std::ranges::count(names, tensor.format.name) != 0, "{} must be {}, not {}", what,
          fmt::join(names, " or "), tensor.format.name);
}

Tensor Tensor::zeros(const Format& format, const Shape& shape) {
  return {format, shape, Bytes(element_count(shape) * format.bytes())};
}

Tensor Tensor::of(const Format& format, const Shape& shape, const std::vector<Code>& codes) {
  require(element_count(shape) == std::ssize(codes), "{} codes do not fill shape {}", codes.size(),
          to_string(shape));
  return {format, shape, pack_codes(codes, format.bytes())};
}

}  // namespace exactile
