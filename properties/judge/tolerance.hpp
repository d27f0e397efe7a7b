#pragma once

#include "properties/judge/observation.hpp"

namespace exactile {

/// How far a value may be from the reference's. None of these excuses a fault of memory.
struct Tolerance {
  enum Kind {
    exact,
    neighbour,    // either value of the target beside the input
    steps,        // within `most_steps` codes, where both are finite
    quotient,     // for an op: what a quotient within one ulp leads to
    statistical,  // either neighbour, each as often as stochastic rounding gives it
  };
  Kind kind = exact;
  std::uint64_t most_steps = 0;
  double false_alarm = 1e-6;  // the statistical test's chance of failing a sound subject

  /// From `exact`, `neighbour`, `steps=N`, `quotient` or `statistical[=RATE]`.
  static Tolerance parse(std::string_view text);
  /// What `parse` takes.
  std::string text() const;
  /// For a result; empty if it is exact.
  std::string in_words() const;

  /// Sets `tolerated`, going by the first input.
  void apply(const Conversion& conversion, Observation& o) const {
    o.tolerated = kind != exact && !is_acceptable(conversion, o.expected, o.actual) &&
                  allows(conversion, o.input, o.expected.code, o.actual);
  }
  bool allows(const Conversion& conversion, Code input, Code expected, Code actual) const;
};

/// How many codes lie from one value to the other; nothing unless both are finite.
std::optional<std::uint64_t> steps_between(const Format& format, Code a, Code b);

/// What the conversion's policy makes of the two values beside a finite input, the one nearer zero first.
/// An input a whole step past the largest value has none.
std::optional<std::pair<Code, Code>> rounding_choices(const Conversion& conversion, Code input);

}  // namespace exactile
