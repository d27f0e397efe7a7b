#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/codes.hpp"

namespace exactile {

using Shape = std::vector<std::int64_t>;

constexpr std::size_t kMaxRank = 64;
constexpr std::int64_t kMaxElements = std::int64_t{1} << 48;

/// Throws an InputError for a negative extent, or past the limits above.
std::int64_t element_count(const Shape& shape);
std::string to_string(const Shape& shape);

/// Someone else's dense row-major array. Planning needs no `data`.
struct TensorView {
  Format format;
  Shape shape;
  const std::byte* data = nullptr;

  std::int64_t size() const { return element_count(shape); }
};

/// Throws an InputError about `what` unless the format is one of those named.
void require_format(const TensorView& tensor, std::string_view what,
                    std::initializer_list<std::string_view> names);

/// A dense row-major array of codes.
struct Tensor {
  Format format;
  Shape shape;
  Bytes bytes;
  /// Set in place of `bytes` when an op's tensor stays in its caller's memory. So ops go through `data`.
  std::byte* borrowed = nullptr;

  static Tensor zeros(const Format& format, const Shape& shape);
  static Tensor of(const Format& format, const Shape& shape, const std::vector<Code>& codes);

  /// Copies what is borrowed into `bytes`.
  void own() {
    if (borrowed != nullptr) bytes.assign(borrowed, borrowed + size() * format.bytes());
    borrowed = nullptr;
  }
  const std::byte* data() const { return borrowed != nullptr ? borrowed : bytes.data(); }
  std::byte* data() { return borrowed != nullptr ? borrowed : bytes.data(); }
  operator TensorView() const { return {format, shape, data()}; }
  bool operator==(const Tensor&) const = default;
  std::int64_t size() const {
    return borrowed != nullptr ? element_count(shape) : std::ssize(bytes) / format.bytes();
  }
  Code at(std::int64_t index) const { return load_code(data(), index, format.bytes()); }
  void set(std::int64_t index, Code code) { store_code(data(), index, format.bytes(), code); }
};

}  // namespace exactile
