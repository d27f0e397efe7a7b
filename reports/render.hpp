#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace exactile {

using Json = nlohmann::ordered_json;

/// Fills one of reports/templates/. Every value is escaped, so that it stays text in HTML and in XML.
std::string render(std::string_view template_name, const Json& view);

/// An object's members as a list of `name` and `value`, which is what a template can loop over.
Json as_pairs(const Json& object);

}  // namespace exactile
