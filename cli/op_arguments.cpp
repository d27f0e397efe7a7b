#include "cli/op_arguments.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "cli/file_arguments.hpp"
#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/numbers.hpp"

namespace exactile::cli {
namespace {

constexpr auto kTensorKeys =
    spellings("format", "shape", "offset", "row-length", "row-pitch", "byte-order", "packing");

/// A spreadsheet may save 3 as 3.0 or 3E+00.
std::optional<std::int64_t> whole_number(std::string_view text) {
  const double value = parse_number<double>(text).value_or(0.5);
  return std::abs(value) < 0x1p53 && value == std::floor(value)
             ? std::optional(static_cast<std::int64_t>(value))
             : std::nullopt;
}

Tensor read_table(const Path& path) {
  std::vector<Code> numbers;
  const auto read_row = [&](const CsvRow& row) {
    for (const std::string_view field : row.fields) {
      const std::optional<std::int64_t> number = whole_number(field);
      if (!number) throw InputError("line {}: '{}' is not a whole number", row.line, field.substr(0, 40));
      numbers.push_back(*number);
    }
  };
  const std::string text = read_text(path, kMaxTextBytes);
  const auto is_value = [](std::string_view field) { return whole_number(field).has_value(); };
  reading(path.string(), [&] { for_each_csv_record(text, {"L", "k"}, is_value, read_row); });
  return Tensor::of(find_format("int64"), {std::ssize(numbers) / 2, 2}, numbers);
}

Shape parse_shape(const std::string& key, const std::string& text) {
  Shape shape;
  for_each_csv_row(text, [&](const CsvRow& row) {
    for (const std::string_view field : row.fields) {
      const std::optional<std::int64_t> extent = whole_number(field);
      if (!extent) throw InputError("{} must be whole numbers with commas between, not '{}'", key, text);
      shape.push_back(*extent);
    }
  });
  return shape;
}

/// `given` has the file under "", and each of `kTensorKeys` that came with it.
Tensor read_given_tensor(const std::string& name, Keys given) {
  const auto number = [&](const char* key) -> std::int64_t {
    const std::optional<std::int64_t> value = given.contains(key) ? whole_number(given[key]) : 0;
    if (!value) throw InputError("{}.{} must be a whole number", name, key);
    return *value;
  };
  const RawLayout layout = layout_of(
      {number("offset"), number("row-length"), number("row-pitch"), given["byte-order"], given["packing"]});
  Tensor tensor = read_tensor(
      given[""], given.contains("format") ? std::optional(find_format(given["format"])) : std::nullopt,
      {layout});
  if (!given.contains("shape")) return tensor;
  const Shape shape = parse_shape(name + ".shape", given["shape"]);
  const std::int64_t spare = tensor.size() - element_count(shape);
  require(spare == 0 || (layout.packing != Packing::none && spare > 0 && spare * tensor.format.bits < 8),
          "{} has {} elements, which is not shape {}", given[""], tensor.size(), to_string(shape));
  tensor.bytes.resize(tensor.bytes.size() - spare);
  tensor.shape = shape;
  return tensor;
}

}  // namespace

Keys keys_of(std::span<const std::string> words) {
  Keys keys;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    require(equals != std::string::npos, "'{}' is not KEY=VALUE", word);
    require(keys.emplace(word.substr(0, equals), word.substr(equals + 1)).second, "{} is given twice",
            word.substr(0, equals));
  }
  return keys;
}

OpCase read_case(const Op& op, std::span<const std::string> words) {
  std::map<std::string, Keys> by_parameter;
  for (const auto& [key, value] : keys_of(words)) {
    const std::size_t dot = key.find('.');
    const Parameter& parameter = find_named(op.parameters, key.substr(0, dot), "key");
    require(dot == std::string::npos || parameter.kind != Parameter::attribute,
            "unknown key '{}'; only a tensor takes .format and the like", key);
    const std::string part(dot == std::string::npos
                               ? ""
                               : kTensorKeys[find_name(kTensorKeys, key.substr(dot + 1), "key of a tensor")]);
    require(by_parameter[parameter.name].emplace(part, value).second, "{} is given twice", key);
  }
  OpCase c{op.name};
  for (auto& [name, given] : by_parameter) {
    require(given.contains(""), "{} needs {}=FILE", op.name, name);
    const Parameter::Kind kind = find_named(op.parameters, name, "key").kind;
    if (kind == Parameter::attribute) {
      c.attributes[name] = given[""];
    } else if (kind == Parameter::optional_table && !given.contains("format") &&
               !(is_tensor_file(given[""]) && states_format(TensorPath(given[""]).kind))) {
      require(given.size() == 1,
              "{} is read as a CSV, which takes no .shape or layout; a raw file needs {}.format=", name,
              name);
      c.tensors[name] = read_table(given[""]);
    } else {
      c.tensors[name] = read_given_tensor(name, given);
    }
  }
  return c;
}

}  // namespace exactile::cli
