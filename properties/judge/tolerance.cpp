#include "properties/judge/tolerance.hpp"

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "reference/convert.hpp"
#include "reference/decode.hpp"
#include "reference/round.hpp"

namespace exactile {
namespace {

using reference::Fixed;

constexpr auto kNames = spellings("exact", "neighbour", "steps", "quotient", "statistical");

}  // namespace

Tolerance Tolerance::parse(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string_view name = text.substr(0, equals);
  Tolerance tolerance{
      static_cast<Kind>(find_name(kNames, same_name(name, "neighbor") ? "neighbour" : name, "tolerance"))};
  const std::string_view value = equals == std::string_view::npos ? "" : text.substr(equals + 1);
  if (tolerance.kind == steps) {
    tolerance.most_steps = parse_number<std::uint64_t>(value).value_or(0);
    require(tolerance.most_steps > 0, "tolerance steps=N needs a whole number above 0");
  } else if (equals != std::string_view::npos) {
    require(tolerance.kind == statistical, "tolerance {} takes no value", name);
    tolerance.false_alarm = parse_number<double>(value).value_or(0);
    require(tolerance.false_alarm >= 1e-30 && tolerance.false_alarm <= 0.1,
            "a false-alarm rate must be from 1e-30 to 0.1");
  }
  return tolerance;
}

std::string Tolerance::text() const {
  if (kind == steps) return fmt::format("steps={}", most_steps);
  return kind == statistical ? fmt::format("statistical={}", false_alarm) : std::string(kNames.at(kind));
}

std::string Tolerance::in_words() const {
  switch (kind) {
    case exact: return {};
    case neighbour: return "either neighbour";
    case steps: return fmt::format("within {} code step{}", most_steps, most_steps == 1 ? "" : "s");
    case quotient: return "a quotient within one ulp";
    case statistical:
      return fmt::format("either neighbour, with a statistical test of how often (false-alarm rate {})",
                         false_alarm);
  }
  return {};
}

bool Tolerance::allows(const Conversion& conversion, Code input, Code expected, Code actual) const {
  if (kind == steps) {
    const auto distance = steps_between(conversion.to(), expected, actual);
    return distance && *distance <= most_steps &&
           reference::decode<Fixed>(conversion.from(), input).kind == reference::Kind::finite;
  }
  const auto choices =
      kind == neighbour || kind == statistical ? rounding_choices(conversion, input) : std::nullopt;
  return choices && (is_acceptable(conversion, {choices->first}, actual) ||
                     is_acceptable(conversion, {choices->second}, actual));
}

std::optional<std::uint64_t> steps_between(const Format& format, Code a, Code b) {
  if (std::max(a, b) > format.mask()) return std::nullopt;
  const auto x = reference::decode<Fixed>(format, a);
  const auto y = reference::decode<Fixed>(format, b);
  if (x.kind != reference::Kind::finite || y.kind != reference::Kind::finite) return std::nullopt;
  const auto rank = [&](const auto& value) {
    return value.is_zero() ? Fixed{0} : reference::bracket(value, format).below;
  };
  const Fixed distance =
      x.negative != y.negative ? rank(x) + rank(y) : std::max(rank(x), rank(y)) - std::min(rank(x), rank(y));
  return static_cast<std::uint64_t>(distance);
}

std::optional<std::pair<Code, Code>> rounding_choices(const Conversion& conversion, Code input) {
  const Format& to = conversion.to();
  const auto x = reference::decode<Fixed>(conversion.from(), input);
  if (x.kind != reference::Kind::finite || x.is_zero() || x.binade() > to.max_exponent()) return std::nullopt;
  const bool is_on_ladder = to.has_zero || x.binade() >= to.min_exponent();
  if (!is_on_ladder || reference::bracket(x, to).below > reference::largest_rank(to, x.negative))
    return std::nullopt;
  Cast cast{conversion.from(), to, conversion.policy()};
  cast.policy.rounding = Rounding::toward_zero;
  const Code inner = reference::convert(cast, input).code;
  cast.policy.rounding = x.negative ? Rounding::down : Rounding::up;
  return std::pair(inner, reference::convert(cast, input).code);
}

}  // namespace exactile
