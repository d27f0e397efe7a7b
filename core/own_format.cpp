#include "core/own_format.hpp"

#include <fmt/format.h>

#include "core/definition_file.hpp"
#include "core/names.hpp"
#include "core/numbers.hpp"

namespace exactile {

constexpr auto names_of(Specials) { return spellings("none", "ieee", "nan-at-top", "nan-at-minus-zero"); }

namespace {

Format own_format(const std::string& name, const toml::table& layout) {
  const int exponent_bits = integer_at(layout, "exponent_bits", 1, 11);
  const int mantissa_bits = integer_at(layout, "mantissa_bits", 0, 52);
  const int bias = layout.contains("bias") ? integer_at(layout, "bias", -1024, 2047)
                                           : static_cast<int>(low_bits(exponent_bits - 1));
  require(layout.contains("specials"), "'specials' is missing; choose from {}",
          fmt::join(names_of(Specials{}), ", "));
  const auto specials = parse_name<Specials>(text_at(layout.at("specials"), "specials"), "specials");
  require(specials != Specials::ieee || mantissa_bits > 0,
          "ieee specials need a mantissa bit, to tell NaN from infinity");
  Format format{fmt::format("{}:e{}m{}b{}:{}", name, exponent_bits, mantissa_bits, bias, name_of(specials)),
                Family::floating,
                1 + exponent_bits + mantissa_bits,
                mantissa_bits,
                bias,
                specials};
  require(format.largest_code() >> mantissa_bits != 0, "its specials leave it no normal value");
  return format;
}

}  // namespace

bool is_definition_file(std::string_view name) {
  constexpr std::string_view kExtension = ".toml";
  return name.size() > kExtension.size() &&
         same_name(name.substr(name.size() - kExtension.size()), kExtension);
}

Format read_format_file(const Path& path) {
  const std::string text = read_text(path, kMaxDefinitionBytes);
  return reading("format " + path.string(), [&] {
    const toml::table file = with_known_keys(
        parse_definition(text), spellings("name", "exponent_bits", "mantissa_bits", "bias", "specials"));
    return own_format(defined_name(file, path), file);
  });
}

Format parse_own_format(std::string_view name) {
  return reading(fmt::format("format '{}'", name.substr(0, 100)), [&] {
    std::string_view rest = name;
    const auto text_before = [&](char mark) {
      const std::size_t at = rest.find(mark);
      require(at != std::string_view::npos, "a layout is spelt as in acme:e3m4b5:nan-at-top");
      return std::exchange(rest, rest.substr(at + 1)).substr(0, at);
    };
    const auto number_before = [&](char mark) {
      const std::string_view digits = text_before(mark);
      const std::optional<int> number = parse_number<int>(digits);
      if (!number) throw InputError("'{}' is not a whole number", digits.substr(0, 20));
      return *number;
    };
    const std::string own_name(text_before(':'));
    require_plain_name(own_name);
    require(text_before('e').empty(), "its layout must start with 'e'");
    return own_format(own_name, toml::table{{"exponent_bits", number_before('m')},
                                            {"mantissa_bits", number_before('b')},
                                            {"bias", number_before(':')},
                                            {"specials", std::string(rest)}});
  });
}

}  // namespace exactile
