#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace exactile::reports {

class View;
using Views = std::vector<View>;

/// What a template is filled from: text, a flag, a list, or named members. Empty text counts as false, and a
/// list NAME comes with a flag has_NAME.
class View {
 public:
  View() : View(false) {}
  View(bool flag);
  View(const std::string& text);
  View(const char* text) : View(std::string(text)) {}
  /// A count, which is shown with its digits in groups.
  View(std::uint64_t count);
  /// A coordinate, which is shown to two places.
  View(double coordinate);
  View(const Views& list);
  View(const std::vector<std::string>& list);
  View(std::initializer_list<std::pair<const char*, View>> members);

 private:
  friend class Template;
  struct Data;
  std::shared_ptr<const Data> data_;
};

/// How a value is kept as text: escaped for HTML and XML, or as a code span for Markdown.
enum class Quoting { markup, markdown };

/// A file in reports/templates/. It may include another as {{>_name}}.
class Template {
 public:
  explicit Template(std::string_view name, Quoting quoting = Quoting::markup);
  Template(const Template&) = delete;
  Template& operator=(const Template&) = delete;
  ~Template();

  std::string fill(const View& view);

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

/// A view for each of the first `most` items.
template <class Range, class Make>
Views views_of(const Range& items, Make make, std::size_t most = SIZE_MAX) {
  Views views;
  for (const auto& item : items) {
    if (views.size() == most) break;
    views.push_back(make(item));
  }
  return views;
}

/// A count that a template shows only if it is not zero.
inline View unless_zero(std::uint64_t count) { return count == 0 ? View() : View(count); }

/// How many of `total` are left out if `most` are shown.
inline View left_out(std::size_t total, std::size_t most) {
  return total > most ? View(total - most) : View();
}

/// `part` as a percentage of `whole`, from 0 to 100.
double percent(double part, double whole);
inline double percent(std::uint64_t part, std::uint64_t whole) {
  return percent(static_cast<double>(part), static_cast<double>(whole));
}

}  // namespace exactile::reports
