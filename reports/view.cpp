#include "reports/view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <kainjow/mustache.hpp>

#include "core/embedded.hpp"
#include "core/names.hpp"
#include "reports/wording.hpp"

namespace exactile {

std::vector<EmbeddedFile> report_templates();

namespace reports {
namespace {

namespace mustache = kainjow::mustache;

/// XML 1.0 has no way to write most control characters, or U+FFFE and U+FFFF.
std::string markup_text(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  for (const char* noncharacter : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (auto at = text.find(noncharacter); at != std::string::npos; at = text.find(noncharacter, at))
      text.replace(at, 3, "???");
  }
  return mustache::html_escape(text);
}

/// Backslashes would not do: GitHub finds links and @mentions after it has removed them.
std::string code_span(const std::string& whole) {
  std::string text = shortened(whole, 240);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) fence += '`';
  const char* pad = fence.size() > 1 ? " " : "";
  return fence + pad + text + pad + fence;
}

const mustache::data& partials() {
  static const mustache::data all = [] {
    mustache::data data;
    for (const auto& [name, text] : report_templates())
      data.set(fmt::format("_{}", name), std::string(text.substr(0, text.rfind('\n'))));
    return data;
  }();
  return all;
}

}  // namespace

struct View::Data {
  mustache::data value;
};

View::View(bool flag) : data_(std::make_shared<Data>(flag)) {}

View::View(const std::string& text)
    : data_(std::make_shared<Data>(text.empty() ? mustache::data(false) : mustache::data(text))) {}

View::View(std::uint64_t count) : View(grouped(count)) {}

View::View(double coordinate) : View(fmt::format("{}", std::round(coordinate * 100) / 100)) {}

View::View(const Views& list) {
  mustache::data items(mustache::data::type::list);
  for (const View& item : list) items.push_back(item.data_->value);
  data_ = std::make_shared<Data>(std::move(items));
}

View::View(const std::vector<std::string>& list) : View(Views(list.begin(), list.end())) {}

View::View(std::initializer_list<std::pair<const char*, View>> members) {
  mustache::data object;
  for (const auto& [name, member] : members) {
    const mustache::data& value = member.data_->value;
    object.set(name, value);
    if (value.is_list()) object.set(std::string("has_") + name, value.is_non_empty_list());
  }
  data_ = std::make_shared<Data>(std::move(object));
}

struct Template::Parsed {
  mustache::mustache text;
};

Template::Template(std::string_view name, Quoting quoting)
    : parsed_(std::make_unique<Parsed>(std::string(find_named(report_templates(), name, "template").text))) {
  parsed_->text.set_custom_escape(quoting == Quoting::markup ? mustache::mustache::escape_handler(markup_text)
                                                             : code_span);
}

Template::~Template() = default;

std::string Template::fill(const View& view) {
  mustache::context<std::string> context(&partials());
  static_cast<mustache::basic_context<std::string>&>(context).push(&view.data_->value);
  std::string text = parsed_->text.render(context);
  if (!parsed_->text.is_valid()) throw std::logic_error("bad template: " + parsed_->text.error_message());
  return text;
}

double percent(double part, double whole) {
  const double share = part / whole;
  return share > 0 ? 100 * std::min(share, 1.0) : 0;
}

}  // namespace reports
}  // namespace exactile
