#include "reports/render.hpp"

#include <kainjow/mustache.hpp>

#include "core/embedded.hpp"
#include "core/names.hpp"

namespace exactile {

std::vector<EmbeddedFile> report_templates();

namespace {

namespace mustache = kainjow::mustache;

/// XML 1.0 has no way to write most control characters, or U+FFFE and U+FFFF.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  for (const char* noncharacter : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (auto at = text.find(noncharacter); at != std::string::npos; at = text.find(noncharacter, at))
      text.replace(at, 3, "???");
  }
  return text;
}

mustache::data data_of(const Json& json) {
  if (json.is_null() || json.is_boolean()) return {json.is_boolean() && json.get<bool>()};
  if (json.is_primitive()) return printable(json.is_string() ? json.get<std::string>() : json.dump());
  mustache::data data(json.is_array() ? mustache::data::type::list : mustache::data::type::object);
  for (const auto& [key, value] : json.items())
    json.is_array() ? data.push_back(data_of(value)) : data.set(key, data_of(value));
  return data;
}

}  // namespace

std::string render(std::string_view template_name, const Json& view) {
  const std::vector<EmbeddedFile> templates = report_templates();
  mustache::data data = data_of(view);
  // Any template may include another, as {{>name}}.
  for (const auto& [name, text] : templates)
    data.set(std::string(name), mustache::partial([part = text] { return std::string(part); }));
  return mustache::mustache(std::string(find_named(templates, template_name, "template").text)).render(data);
}

Json as_pairs(const Json& object) {
  Json pairs = Json::array();
  for (const auto& [name, value] : object.items()) pairs.push_back({{"name", name}, {"value", value}});
  return pairs;
}

}  // namespace exactile
