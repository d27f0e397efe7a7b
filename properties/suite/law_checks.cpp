#include "properties/suite/law_checks.hpp"

#include <numeric>

#include "properties/judge/machine_draw.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/suite/property.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

Format draw_format(Draw& draw) {
  const Format format = draw.one_of(all_formats());
  return format.is_quarter && draw.coin()
             ? format.scaled(static_cast<int>(draw.between(kMinQuarterScale, kMaxQuarterScale)))
             : format;
}

/// Any code, or one within one of a value of the target or of a midpoint between two.
Code input_near_boundary(const Conversion& conversion, Random& random) {
  const Format& from = conversion.from();
  if (random.next() % 4 == 0) return random.next() & from.mask();
  const Cast back = default_cast(conversion.to(), from);
  Code code = random.next();
  if (conversion.to().is_integer()) code >>= random.next() % 64;
  const Code value = reference::convert(back, code).code;
  const Code next = reference::convert(back, code + 1).code;
  const Code anchor = random.next() % 2 == 0 ? value : std::midpoint(value, next);
  return (anchor + random.between(-2, 2) / 2) & from.mask();
}

LawCase draw_case(Draw& draw, const ConversionLaw& law, const SuiteOptions& options) {
  ConversionRequest request{draw_format(draw),
                            draw_format(draw),
                            draw.one_of(all_of_enum<Rounding>()),
                            draw.coin(),
                            "",
                            static_cast<int>(draw.between(1, kMaxRandomBits))};
  if (!rounding_applies(request.from, request.to, request.rounding.value_or(Rounding::hybrid))) {
    request.from = find_format("float32");
    request.to = find_format("hifloat8");
  }
  LawCase c{Conversion(request),
            {},
            {},
            options.machine ? *options.machine : draw_machine(draw, MachineFamily::ipu)};
  c.inputs.resize(draw.between(1, law.most_inputs));
  c.random.resize(c.inputs.size());
  Random random(draw.seed());
  for (std::size_t i = 0; i < c.inputs.size(); ++i) {
    c.inputs[i] = input_near_boundary(c.conversion, random);
    random.fill({&c.random[i], 1}, request.random_bits);
  }
  return c;
}

std::optional<Finding> check_case(const ConversionLaw& law, const ConversionModel& model, const LawCase& c) {
  const Broken broken = law.check(model, c);
  if (!broken) return std::nullopt;
  const nlohmann::json saved = {{"conversion", conversion_json(c.conversion)},
                                {"inputs", codes_json(c.conversion.from(), c.inputs)},
                                {"random", c.random},
                                {"machine", machine_toml(c.machine)}};
  return Finding{.cause = "law-broken",
                 .message = c.conversion.id() + ": " + *broken,
                 .replay = replay_text("law", law.name, saved)};
}

reference::Outcome our_reference(const Conversion& conversion, Code input, std::uint32_t random) {
  return reference::convert(conversion, input, random);
}

}  // namespace

Checks conversion_laws(const ConversionModel& model) {
  Checks checks;
  for (const ConversionLaw& law : all_conversion_laws()) {
    checks.push_back({law.name, law.statement, [&law, model](const SuiteOptions& options) {
                        const auto property = [&](Draw& draw) {
                          return check_case(law, model, draw_case(draw, law, options));
                        };
                        return check_property(property, options.seed, options.full ? 50'000 : 3000);
                      }});
  }
  return checks;
}

void add_conversion_laws(Checks& checks) {
  std::ranges::move(conversion_laws(our_reference), std::back_inserter(checks));
}

Result replay_law(const nlohmann::json& file) {
  const ConversionLaw& law = find_named(all_conversion_laws(), file.at("id").get<std::string>(), "law");
  LawCase c{conversion_of(file.at("conversion")),
            {},
            file.at("random"),
            parse_machine(file.at("machine").get<std::string>(), "saved")};
  c.inputs = codes_of(c.conversion.from(), file.at("inputs"));
  require(c.inputs.size() == c.random.size(), "it has {} inputs but {} random values", c.inputs.size(),
          c.random.size());
  Result result{.id = law.name, .description = law.statement, .evidence = {.cases = c.inputs.size()}};
  if (const auto finding = check_case(law, our_reference, c)) result.findings = {*finding};
  result.conclude();
  return result;
}

}  // namespace exactile
