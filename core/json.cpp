#include "core/json.hpp"

namespace exactile {

nlohmann::json parse_json(std::string_view text) {
  // The parser's own depth callback takes quadratic time on a long list of objects.
  constexpr int kMaxDepth = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    i += in_string && c == '\\' ? 1 : 0;
    in_string = in_string != (c == '"');
    if (!in_string && (c == ']' || c == '}')) --depth;
    if (!in_string && (c == '[' || c == '{')) require(++depth <= kMaxDepth, "it nests more than {} deep", kMaxDepth);
  }
  return nlohmann::json::parse(text);
}

std::string json_text(const nlohmann::json& json) {
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

void require_schema(const nlohmann::json& file, int schema, std::string_view what) {
  require(file.is_object() && file.contains("schema"), "it is not a {}", what);
  require(file["schema"] == schema, "it has schema {}, and this version reads schema {}", file["schema"].dump(),
          schema);
}

}  // namespace exactile
