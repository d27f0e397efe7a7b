#pragma once

#include "core/tensor_file.hpp"

namespace exactile {

/// A file with the random bits of each element of `input`, for stochastic rounding. A raw or hex file holds
/// the narrowest unsigned integers that have room for them.
class RandomBitsReader {
 public:
  RandomBitsReader(const TensorPath& path, int bits, const TensorLayout& input);

  void read(std::span<std::uint32_t> values);

 private:
  std::string name_;
  int bits_;
  TensorReader file_;
};

Format random_bits_format(int bits);

}  // namespace exactile
