#pragma once

#include "properties/ops/op.hpp"

namespace exactile {

/// Limits on the cases that a user's op is given: an attribute's value, `NAME.format`, or `NAME=none` for an
/// optional tensor. `profile` keeps its default unless it is set, or freed with `profile=any`.
class Pins {
 public:
  /// Throws an InputError for a key that the op lacks, or if no case can meet them all.
  Pins(const Op& op, const std::map<std::string, std::string>& values);

  /// The op's own generator, made to meet the pins; nothing if this draw cannot.
  std::optional<OpCase> draw(Draw& draw) const { return fit(op_.draw(draw)); }
  /// The same for any case.
  std::optional<OpCase> fit(OpCase c) const;

 private:
  const Op& op_;
  std::map<std::string, std::string> attributes_;
  std::map<std::string, std::string> formats_;  // "none" if the tensor must be absent
};

}  // namespace exactile
