#pragma once

#include <functional>

#include "core/conversion.hpp"
#include "reference/outcome.hpp"
#include "simulator/machine.hpp"

namespace exactile {

/// The conversion model that the laws are about.
using ConversionModel =
    std::function<reference::Outcome(const Conversion&, Code input, std::uint32_t random)>;

struct LawCase {
  Conversion conversion;
  std::vector<Code> inputs;
  std::vector<std::uint32_t> random;
  Machine machine;
};

/// How a law is broken, if it is.
using Broken = std::optional<std::string>;

struct ConversionLaw {
  std::string name;
  const char* statement;
  Broken (*check)(const ConversionModel&, const LawCase&);
  int most_inputs = 16;
};

const std::vector<ConversionLaw>& all_conversion_laws();

}  // namespace exactile
