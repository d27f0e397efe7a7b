#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/conversion.hpp"
#include "properties/suite/check.hpp"
#include "reference/outcome.hpp"

namespace exactile {

/// The conversion model that the laws are about.
using ConversionModel =
    std::function<reference::Outcome(const Conversion&, Code input, std::uint32_t random)>;

/// The laws as checks of any model, so that tests can show each one failing.
Checks conversion_laws(const ConversionModel& model);

Result replay_law(const nlohmann::json& file);

}  // namespace exactile
