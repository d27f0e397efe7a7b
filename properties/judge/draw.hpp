#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "core/random.hpp"

namespace exactile {

/// Where a generator gets its choices. Under RapidCheck each choice shrinks toward `low`, so put the simplest
/// first, draw the shape before the values, and fill values in bulk from one `seed`.
class Draw {
 public:
  virtual ~Draw() = default;

  /// From `low` to `high`, both included.
  virtual std::int64_t between(std::int64_t low, std::int64_t high) = 0;

  /// Tells of a number that later sizes should come near, such as the cores. Only the fuzzer listens.
  virtual void hint(std::int64_t /*number*/) {}

  bool coin() { return between(0, 1) != 0; }
  std::uint64_t seed() { return static_cast<std::uint64_t>(between(0, std::int64_t{1} << 62)); }
  template <class Items>
  auto one_of(const Items& items) {
    return *std::next(std::begin(items), between(0, std::ssize(items) - 1));
  }
  template <class Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[between(0, std::ssize(items) - 1)];
  }
};

class RandomDraw : public Draw {
 public:
  explicit RandomDraw(std::uint64_t seed) : random_(seed) {}
  std::int64_t between(std::int64_t low, std::int64_t high) override { return random_.between(low, high); }

 private:
  Random random_;
};

}  // namespace exactile
