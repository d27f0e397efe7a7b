#include "core/json.hpp"

namespace exactile {

void require_json_within_limits(std::string_view text, std::size_t max_members) {
  // The parser's own depth callback takes quadratic time on a long list of objects.
  constexpr std::size_t kMaxDepth = 32;
  std::vector<std::size_t> members = {0};  // of each value that is open
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += c == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      require(members.size() <= kMaxDepth, "it nests more than {} deep", kMaxDepth);
      members.push_back(0);
    } else if (c == ':') {
      require(++members.back() <= max_members, "an object has more than {} members", max_members);
    } else if ((c == '}' || c == ']') && members.size() > 1) {
      members.pop_back();
    }
  }
}

nlohmann::json parse_json(std::string_view text) {
  require_json_within_limits(text);
  return nlohmann::json::parse(text);
}

std::string json_text(const nlohmann::json& json) {
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

void require_schema(const nlohmann::json& file, int schema, std::string_view what) {
  require(file.is_object() && file.contains("schema"), "it is not a {}", what);
  require(file["schema"] == schema, "it has schema {}, and this version reads schema {}",
          file["schema"].dump(), schema);
}

}  // namespace exactile
