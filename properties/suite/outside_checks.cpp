#include <fmt/format.h>

#include <algorithm>

#include "core/embedded.hpp"
#include "properties/judge/judge.hpp"
#include "properties/suite/check.hpp"
#include "reference/convert.hpp"

// Other people's converters, recorded or modelled, held to exact rounding.

namespace exactile {

std::vector<EmbeddedFile> recorded_tables();

namespace {

using Ranges = std::vector<std::pair<Code, Code>>;

/// What is known to be wrong: these positive inputs, and their negative twins if the target has a sign.
struct Departure {
  std::string behaviour;
  Ranges ranges;
};

void expect_departure(Result& result, const Conversion& conversion, const RunTable& table,
                      const Departure& departure) {
  if (departure.ranges.empty()) return;
  Ranges expected = departure.ranges;
  const Code sign = conversion.from().sign_bit();
  for (const auto& [first, last] : conversion.to().is_signed ? departure.ranges : Ranges{})
    expected.emplace_back(first | sign, last | sign);
  Ranges found;
  for (const Observation& wrong :
       compare_tables(conversion, reference::run_table(conversion), table).mismatches) {
    if (found.empty() || found.back().second + 1 != wrong.input) found.emplace_back(wrong.input, wrong.last);
    found.back().second = wrong.last;
  }
  expect_finding(result, found == expected, departure.behaviour);
}

void add_recording(Checks& checks, const EmbeddedFile& file) {
  static const std::map<std::string_view, std::string> kVersions = {
      {"ml_dtypes", "ml_dtypes 0.5.4"},
      {"torch-cpu", "PyTorch 2.10.0"},
      {"onnxruntime-saturate", "ONNX Runtime 1.24.2, saturate=1"},
      {"onnxruntime-nosaturate", "ONNX Runtime 1.24.2, saturate=0"}};
  static const std::map<std::string_view, Departure> kDepartures = {
      {"onnxruntime-nosaturate.float8_e4m3fn",
       {"Magnitudes in [480, 496) give 448, where NaN is due.", {{0x43F00000, 0x43F7FFFF}}}},
      {"ml_dtypes.float8_e8m0fnu",
       {"Inputs between 2^-127 and 1.5 * 2^-127 give code 1, though code 0 is nearer.",
        {{0x00400001, 0x005FFFFF}}}}};

  const std::string_view library = file.name.substr(0, file.name.find('.'));
  const std::string_view format = file.name.substr(library.size() + 1);
  const auto run = [=](const SuiteOptions&) {
    const Conversion conversion({.from = find_format("float32"),
                                 .to = find_format(format),
                                 .saturate = library.ends_with("-saturate")});
    const RunTable table = parse_run_table(file.text, conversion.from(), conversion.to());
    Result result = judge_table(conversion, table, kVersions.at(library));
    if (kDepartures.contains(file.name))
      expect_departure(result, conversion, table, kDepartures.at(file.name));
    return result;
  };
  checks.push_back({fmt::format("recorded/{}/{}", library, format),
                    "A recording of every float32 input, made on x86-64.", run});
}

void add_model(Checks& checks, const std::string& profile, const char* from, const char* to,
               const Departure& departure) {
  const auto run = [=](const SuiteOptions&) {
    const Conversion model({.from = find_format(from), .to = find_format(to), .profile = profile});
    // The intent is one rounding, with the same overflow rule.
    const Conversion intended({.from = model.from(),
                               .to = model.to(),
                               .saturate = model.policy().overflow == OnOverflow::saturate});
    const Subject subject = model_subject(model);
    const RunTable table = reference::run_table(model);
    Result result = judge_table(intended, table, subject.name, subject.origin);
    result.evidence.assumptions = model.assumptions();
    expect_departure(result, intended, table, departure);
    return result;
  };
  checks.push_back({fmt::format("model/{}/{}/{}", profile, from, to),
                    "A model of upstream's code, not a measurement of a device.", run});
}

}  // namespace

void add_outside_checks(Checks& checks) {
  for (const EmbeddedFile& file : recorded_tables()) add_recording(checks, file);

  const std::string sticky =
      "The sticky bit falls below half's last subnormal place, so F152 rounds twice near its smallest value.";
  const std::string multiply =
      "At a negative scale the float32 multiply can overflow, which gives NaN even when saturating.";
  for (const char* profile : {"poplar-device", "poplar-device-nanoo"}) {
    add_model(checks, profile, "float32", "quarter_f143", {});
    add_model(checks, profile, "float32", "quarter_f152",
              {sticky, {{0x36800001, 0x36810000}, {0x373F0001, 0x373FFFFF}}});
  }
  add_model(checks, "poplar-device", "float32", "quarter_f143@-1", {multiply, {{0x7F000000, 0x7F7FFFFF}}});
  add_model(checks, "poplar-device", "float32", "quarter_f152@-1",
            {multiply + " " + sticky,
             {{0x36000001, 0x36010000}, {0x36BF0001, 0x36BFFFFF}, {0x7F000000, 0x7F7FFFFF}}});

  add_model(checks, "poplar-c600", "float16", "quarter_f152@-31", {});
  for (const char* to : {"quarter_f143@-32", "quarter_f152@-32"}) {
    add_model(
        checks, "poplar-c600", "float16", to,
        {"Scale -32 is negated in six bits and stays -32, so results are off by 2^64.", {{0x0001, 0x7BFF}}});
  }

  const std::string half = "toFloat returns half, which cannot hold every scaled quarter.";
  add_model(checks, "poplar-software", "quarter_f143", "float32", {});
  add_model(checks, "poplar-software", "quarter_f143@9", "float32", {half, {{0x78, 0x7F}}});
  add_model(checks, "poplar-software", "quarter_f152@-8", "float32",
            {half, {{1, 1}, {3, 3}, {5, 5}, {7, 7}}});
}

}  // namespace exactile
