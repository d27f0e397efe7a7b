#include "properties/suite/conversion_laws.hpp"

#include <fmt/core.h>

#include "optimized/kernels/convert.hpp"
#include "properties/judge/input_class.hpp"
#include "reference/convert.hpp"
#include "reference/decode.hpp"
#include "simulator/monitor.hpp"

namespace exactile {
namespace {

using reference::Kind;
using reference::Unbounded;

/// A finite value as a whole number of 2^-1200, which is finer than any format.
std::optional<Unbounded> value_of(const Format& format, Code code) {
  const auto x = reference::decode<Unbounded>(format, code);
  if (x.kind != Kind::finite) return std::nullopt;
  return (x.significand << (x.exponent + 1200)) * (x.negative ? -1 : 1);
}

Conversion with_mode(const Conversion& conversion, Rounding rounding, bool saturate) {
  return Conversion(
      {conversion.from(), conversion.to(), rounding, saturate, "", conversion.request().random_bits});
}

/// The target's nearest values at or below, and at or above, found by searching its codes with `decode`
/// alone.
std::optional<std::pair<Unbounded, Unbounded>> enclosing(const Format& format, const Unbounded& x) {
  std::optional<Unbounded> below;
  std::optional<Unbounded> above;
  const auto consider = [&](Code code) {
    const std::optional<Unbounded> v = value_of(format, code);
    if (v && *v <= x && (!below || *v > *below)) below = v;
    if (v && *v >= x && (!above || *v < *above)) above = v;
    return v && abs(*v) <= abs(x);
  };
  if (format.family == Family::hifloat8) {
    for (Code code = 0; code <= format.mask(); ++code) consider(code);
  } else if (x >= 0 || format.is_signed) {
    const auto code_of = [&](Code m) {
      if (x >= 0 || m == 0) return m;
      return format.is_integer() ? (0 - m) & format.mask() : m | format.sign_bit();
    };
    Code magnitude = 0;
    for (Code bit = std::bit_floor(format.magnitude_mask()); bit != 0; bit /= 2)
      magnitude |= consider(code_of(magnitude | bit)) ? bit : 0;
    consider(code_of(0));
  }
  if (!below || !above) return std::nullopt;
  return std::pair{*below, *above};
}

Broken round_trip(const ConversionModel& model, const LawCase& c, std::size_t i) {
  const Conversion& there = c.conversion;
  const reference::Outcome once = model(there, c.inputs[i], c.random[i]);
  if (!once.specified || there.policy().rounding == Rounding::hybrid) return std::nullopt;
  const auto value = value_of(there.to(), once.code);
  if (value && holds_exactly(there.from(), there.to()) &&
      value_of(there.from(), c.inputs[i]).value_or(*value) != *value)
    return "an exact conversion changed the value";
  const Code back = model(Conversion({there.to(), there.from()}), once.code, 0).code;
  if (!value || value_of(there.from(), back) != value) return std::nullopt;
  return value_of(there.to(), model(there, back, c.random[i]).code) == value
             ? Broken{}
             : "a value of the target did not survive the way there and back";
}

Broken monotone(const ConversionModel& model, const LawCase& c, std::size_t i) {
  if (c.conversion.policy().rounding == Rounding::hybrid) return std::nullopt;
  const auto& from = c.conversion.from();
  for (const Code other : {(c.inputs[i] + 1) & from.mask(), c.inputs[i / 2]}) {
    const auto x = value_of(from, c.inputs[i]);
    const auto y = value_of(from, other);
    const auto fx = value_of(c.conversion.to(), model(c.conversion, c.inputs[i], c.random[i]).code);
    const auto fy = value_of(c.conversion.to(), model(c.conversion, other, c.random[i]).code);
    if (x && y && fx && fy && ((*x < *y && *fx > *fy) || (*x > *y && *fx < *fy)))
      return "its order with " + from.hex(other) + " is reversed";
  }
  return std::nullopt;
}

Broken symmetric(const ConversionModel& model, const LawCase& c, std::size_t i) {
  const Format& from = c.conversion.from();
  const Format& to = c.conversion.to();
  const Code opposite = from.is_integer() ? (0 - c.inputs[i]) & from.mask() : c.inputs[i] ^ from.sign_bit();
  const auto x = value_of(from, c.inputs[i]);
  if (!x || value_of(from, opposite) != -*x || !to.is_signed) return std::nullopt;
  if (to.is_integer() && abs(*x) > value_of(to, to.largest_code()))
    return std::nullopt;  // its range is lopsided
  Rounding mirrored = c.conversion.policy().rounding;
  if (mirrored == Rounding::up || mirrored == Rounding::down)
    mirrored = mirrored == Rounding::up ? Rounding::down : Rounding::up;
  const auto a = value_of(to, model(c.conversion, c.inputs[i], c.random[i]).code);
  const auto b = value_of(
      to,
      model(with_mode(c.conversion, mirrored, c.conversion.request().saturate), opposite, c.random[i]).code);
  return a.has_value() == b.has_value() && (!a || *a == -*b)
             ? Broken{}
             : "its negative does not give the negative result";
}

Broken near(const ConversionModel& model, const LawCase& c, std::size_t i) {
  const Format& to = c.conversion.to();
  const auto x = value_of(c.conversion.from(), c.inputs[i]);
  const auto bounds = x ? enclosing(to, *x) : std::nullopt;
  const Rounding rounding = c.conversion.policy().rounding;
  // Hybrid rounding may move a representable value up.
  if (!bounds || (rounding == Rounding::hybrid && bounds->first == bounds->second)) return std::nullopt;
  const auto& [below, above] = *bounds;
  const Code code = model(c.conversion, c.inputs[i], c.random[i]).code;
  const auto y = value_of(to, code);
  if (y != below && y != above) return "the result is not one of its two neighbours";
  if (below == above) return std::nullopt;

  const bool went_up = y == above;
  const bool went_away = went_up == (*x > 0);
  const Unbounded lean = 2 * *x - below - above;
  const bool is_odd = (code & 1) != 0;
  bool right = true;
  if (rounding == Rounding::nearest_even) right = lean == 0 ? !is_odd : went_up == (lean > 0);
  if (rounding == Rounding::nearest_away) right = lean == 0 ? went_away : went_up == (lean > 0);
  if (rounding == Rounding::toward_zero) right = !went_away;
  if (rounding == Rounding::up || rounding == Rounding::down) right = went_up == (rounding == Rounding::up);
  if (rounding == Rounding::odd) right = is_odd;
  return right ? Broken{} : "the result is the wrong neighbour for the mode";
}

Broken unbiased(const ConversionModel& model, const LawCase& c, std::size_t i) {
  const int bits = 1 + c.conversion.request().random_bits % 6;
  const Conversion stochastic(
      {c.conversion.from(), c.conversion.to(), Rounding::stochastic, false, "", bits});
  const auto x = value_of(stochastic.from(), c.inputs[i]);
  const auto bounds = x ? enclosing(stochastic.to(), *x) : std::nullopt;
  if (!bounds) return std::nullopt;
  Unbounded sum = 0;
  for (std::uint32_t random = 0; random < 1U << bits; ++random) {
    const auto y = value_of(stochastic.to(), model(stochastic, c.inputs[i], random).code);
    if (y != bounds->first && y != bounds->second)
      return fmt::format("with random bits {} the result is not one of its two neighbours", random);
    sum += y.value_or(0);
  }
  const Unbounded shortfall = abs(*x) * (1 << bits) - abs(sum);
  const bool within = shortfall == 0 || (shortfall > 0 && shortfall < bounds->second - bounds->first);
  return within ? Broken{}
                : fmt::format("over all {}-bit draws, the mean is not the input truncated to {} more bits",
                              bits, bits);
}

Broken same_unbounded(const ConversionModel& model, const LawCase& c, std::size_t i) {
  const bool same = model(c.conversion, c.inputs[i], c.random[i]) ==
                    reference::convert_unbounded(c.conversion, c.inputs[i], c.random[i]);
  return same ? Broken{} : "unbounded integers give another result";
}

template <auto kLaw>
Broken for_each_input(const ConversionModel& model, const LawCase& c) {
  for (std::size_t i = 0; i < c.inputs.size(); ++i) {
    if (const Broken broken = kLaw(model, c, i))
      return fmt::format("at {}, {}", show_code(c.conversion.from(), c.inputs[i]), *broken);
  }
  return std::nullopt;
}

Broken engines_agree(const ConversionModel& model, const LawCase& c) {
  const Format& to = c.conversion.to();
  const Converter converter(c.conversion);
  const std::size_t count = std::min<std::size_t>(c.inputs.size(), convert_capacity(c.machine, converter));
  const Bytes in = pack_codes(c.inputs, c.conversion.from().bytes());
  Bytes simulated(count * to.bytes());
  Bytes native(count * to.bytes());
  Monitor monitor(c.machine);
  Device device(c.machine, &monitor);
  convert(device, converter, {in.data(), simulated.data(), count, c.random.data()});
  convert(converter, {in.data(), native.data(), count, c.random.data()});
  if (!monitor.report().diagnostics.empty()) return monitor.report().diagnostics.front().message;
  for (std::size_t i = 0; i < count; ++i) {
    const Code expected = model(c.conversion, c.inputs[i], c.random[i]).code;
    for (const Bytes* engine : {&simulated, &native}) {
      if (load_code(engine->data(), i, to.bytes()) == expected) continue;
      return fmt::format("at {}, the {} engine does not give {}", show_code(c.conversion.from(), c.inputs[i]),
                         engine == &native ? "native" : "simulator", to.hex(expected));
    }
  }
  return std::nullopt;
}

}  // namespace

const std::vector<ConversionLaw>& all_conversion_laws() {
  static const std::vector<ConversionLaw> list = {
      {"law/convert/round-trip",
       "Exact conversions keep the value, and a value of the target comes back unchanged.",
       for_each_input<round_trip>},
      {"law/convert/monotone", "A larger input never gives a smaller result.", for_each_input<monotone>},
      {"law/convert/symmetry", "Negating the input, and swapping up with down, negates the result.",
       for_each_input<symmetric>},
      {"law/convert/nearness",
       "The result is the neighbour that the mode asks for, found by searching the target's values.",
       for_each_input<near>},
      {"law/convert/stochastic",
       "Stochastic rounding gives one of the two neighbours, with a bias under 2^-k of their gap.",
       for_each_input<unbiased>, 4},
      {"law/convert/unbounded", "The reference gives the same on fixed-width and on unbounded integers.",
       for_each_input<same_unbounded>, 64},
      {"law/convert/engines-agree",
       "Reference, simulator and native engines give the same bits, and the simulator finds no fault.",
       engines_agree, 600},
  };
  return list;
}

}  // namespace exactile
