#pragma once

#include <bitset>

#include "properties/judge/input_class.hpp"

namespace exactile {

/// Which kinds of input a dump has, and so what it could not show.
class InputCoverage {
 public:
  explicit InputCoverage(const Conversion& conversion) : conversion_(conversion) {}

  void add(Code input);

  /// "no ties present: tie rule unverified", for each kind that the conversion has and the dump lacks.
  std::vector<std::string> unverified() const;

 private:
  const Conversion& conversion_;
  std::bitset<16> seen_;
};

}  // namespace exactile
