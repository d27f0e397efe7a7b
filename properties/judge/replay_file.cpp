#include "properties/judge/replay_file.hpp"

#include <nlohmann/json.hpp>

#include "core/numbers.hpp"
#include "core/profile.hpp"
#include "properties/judge/placement.hpp"
#include "properties/judge/program_subject.hpp"
#include "properties/judge/stimulus.hpp"

namespace exactile {
using Json = nlohmann::json;

Subject saved_subject(const Conversion& conversion, const Json& file) {
  const Json& origin = file.at("subject");
  const std::string kind = origin.value("kind", "recorded");
  if (kind == "kernel") {
    return kernel_subject(conversion, find_named(simd_targets(), origin.at("target").get<std::string>(),
                                                 "SIMD target for this CPU"));
  }
  if (kind == "library" || kind == "command") return program_subject(conversion, origin.get<SubjectOrigin>());
  if (kind == "model") {
    ConversionRequest request = conversion.request();
    request.profile = origin.at("profile");
    return model_subject(Conversion(request));
  }
  require(kind == "recorded", "unknown kind of subject '{}'", kind);
  Format storage = conversion.to();
  storage.bits = 8 * storage.bytes();  // a faulty output may have stray bits
  const std::vector<Code> outputs = codes_of(storage, file.at("outputs"));
  require(outputs.size() == file.at("inputs").size(), "it has {} inputs but {} outputs",
          file.at("inputs").size(), outputs.size());
  return function_subject("recorded outputs", [bytes = pack_codes(outputs, storage.bytes())](
                                                  const Elements& e) { std::ranges::copy(bytes, e.out); });
}

Tolerance saved_tolerance(const Json& file) { return Tolerance::parse(file.value("tolerance", "exact")); }

std::string replay_text(const char* kind, const std::string& id, Json body) {
  body.update({{"schema", kReplaySchema}, {"kind", kind}, {"id", id}});
  return json_text(body);
}

Json conversion_json(const Conversion& conversion) {
  const ConversionRequest& request = conversion.request();
  Json json = {{"from", request.from.label()},
               {"to", request.to.label()},
               {"round", name_of(request.rounding.value_or(conversion.policy().rounding))},
               {"saturate", request.saturate},
               {"profile", request.profile},
               {"random_bits", request.random_bits}};
  if (!request.profile.empty() && !find_profile(request.profile).definition.empty())
    json["profile_toml"] = find_profile(request.profile).definition;
  return json;
}

Conversion conversion_of(const Json& json) {
  const std::string profile = json.contains("profile_toml")
                                  ? define_profile(json.at("profile_toml").get<std::string>()).name
                                  : json.at("profile").get<std::string>();
  return Conversion({find_format(json.at("from").get<std::string>()),
                     find_format(json.at("to").get<std::string>()),
                     parse_name<Rounding>(json.at("round").get<std::string>(), "rounding mode"),
                     json.at("saturate"), profile, json.at("random_bits")});
}

Json codes_json(const Format& format, std::span<const Code> codes) {
  Json list = Json::array();
  for (const Code code : codes) list.push_back(format.hex(code));
  return list;
}

std::vector<Code> codes_of(const Format& format, const Json& json) {
  std::vector<Code> codes;
  for (const std::string& text : json.get<std::vector<std::string>>()) {
    const std::optional<Code> code = parse_hex(text);
    if (!code || *code > format.mask()) throw InputError("'{:.40}' is not a {} code", text, format.name);
    codes.push_back(*code);
  }
  return codes;
}

std::string call_replay(const Conversion& conversion, const SubjectOrigin& origin, const Call& call,
                        const std::string& cause, const Tolerance& tolerance) {
  Json body = {{"conversion", conversion_json(conversion)},
               {"subject", origin},
               {"cause", cause},
               {"placement", {call.placement.in, call.placement.out}}};
  for (const Observation& element : call.elements) {
    body["inputs"].push_back(conversion.from().hex(element.input));
    body["outputs"].push_back(conversion.to().hex(element.actual));
    if (conversion.needs_random_bits()) body["random"].push_back(element.random);
  }
  if (tolerance.kind != Tolerance::exact) body["tolerance"] = tolerance.text();
  if (call.elements.empty()) body["inputs"] = body["outputs"] = Json::array();
  return replay_text("call", conversion.id(), body);
}

Result replay_call(const Json& file) {
  const Conversion conversion = conversion_of(file.at("conversion"));
  const Subject subject = saved_subject(conversion, file);
  Call call{{}, {file.at("placement").at(0), file.at("placement").at(1)}};
  for (const Code input : codes_of(conversion.from(), file.at("inputs"))) {
    const std::uint32_t random =
        conversion.needs_random_bits() ? file.at("random").at(call.elements.size()).get<std::uint32_t>() : 0;
    call.elements.push_back(expect(conversion, input, random));
  }
  // A call of no elements is a case too: it must touch nothing.
  Result result{.id = conversion.id(),
                .subject = subject.name,
                .evidence = {.cases = std::max<std::size_t>(call.elements.size(), 1)}};
  result.evidence.unspecified =
      std::ranges::count_if(call.elements, [](const Observation& o) { return !o.expected.specified; });
  Rig rig(conversion, subject, saved_tolerance(file));
  result.evidence.tolerance = rig.tolerance().in_words();
  if (std::optional<Finding> finding = judge_call(rig, call)) {
    // One call is too little to diagnose from; the run that saved it had the rest.
    if (finding->cause == "position") finding->cause = file.value("cause", "unexplained");
    result.findings = {*finding};
  }
  result.conclude();
  return result;
}

}  // namespace exactile
