#pragma once

#include "core/random.hpp"
#include "core/tensor.hpp"

// Inputs for ops.

namespace exactile {

enum class Spread {
  bell,     // like weights: near zero, a few units wide
  ties,     // small multiples of a quarter, whose sums and quotients often fall halfway
  finite,   // any exponent
  anything  // and NaNs, infinities, zeros, subnormals and the largest values
};

/// A tensor of a floating-point format. The same seed gives the same bits on any host.
Tensor random_floats(const Format& format, const Shape& shape, Spread spread, Random& random);
Tensor random_codes(const Format& format, const Shape& shape, Random& random);

/// For laws, whose bounds have slack for double's own rounding.
double value_at(const Tensor& tensor, std::int64_t index);
double value_at(const TensorView& tensor, std::int64_t index);

}  // namespace exactile
