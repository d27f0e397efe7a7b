#pragma once

#include <nlohmann/json_fwd.hpp>

#include "properties/suite/check.hpp"
#include "properties/suite/conversion_laws.hpp"

namespace exactile {

/// The laws as checks of any model, so that tests can show each one failing.
Checks conversion_laws(const ConversionModel& model);

Result replay_law(const nlohmann::json& file);

}  // namespace exactile
