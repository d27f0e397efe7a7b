#pragma once

#include <string>

#include "core/result.hpp"

namespace exactile {

/// The lines that a terminal shows. If `folder` holds the run's reports, they name its replay files.
std::string result_text(const Result& result, const std::string& folder = "");

}  // namespace exactile
