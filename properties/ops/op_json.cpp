#include "properties/ops/op_json.hpp"

#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/results_file.hpp"
#include "properties/judge/replay_file.hpp"

namespace exactile {
namespace {

using Json = nlohmann::json;

Shape shape_of(const Json& json, const std::string& key) {
  require(json.is_array() && std::ranges::all_of(json, &Json::is_number_integer),
          "{} must be a list of whole numbers", key);
  element_count(json.get<Shape>());
  return json.get<Shape>();
}

Tensor table_of(const Json& json, const std::string& key) {
  require(json.is_array(), "{} must be a list of rows", key);
  std::vector<Code> numbers;
  for (const Json& row : json) {
    require(row.is_array() && row.size() == 2 && std::ranges::all_of(row, &Json::is_number_integer),
            "each row of {} must be two whole numbers", key);
    for (const Json& number : row) numbers.push_back(number.get<std::int64_t>());
  }
  return Tensor::of(find_format("int64"), {std::ssize(json), 2}, numbers);
}

/// Upstream's cases list the tensors' types in the order of the op's parameters.
std::string format_for(const Json& json, const Parameter& parameter, std::size_t position) {
  for (const auto& [key, value] : json.items()) {
    if (same_name(key, parameter.name + ".format")) return value;
  }
  if (json.contains("dtypes") && !json["dtypes"].at(position).is_null()) return json["dtypes"][position];
  return parameter.fallback;
}

}  // namespace

Json tensors_json(const std::map<std::string, Tensor>& tensors) {
  Json json = Json::object();
  std::size_t size = 0;
  for (const auto& [name, tensor] : tensors) {
    size += 2 * tensor.bytes.size();
    if (size > kMaxReplayBytes / 2 - (1 << 20)) return {};
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size());
    json[name] = {{"format", tensor.format.label()},
                  {"shape", tensor.shape},
                  {"hex", boost::algorithm::hex_lower(std::string(bytes))}};
  }
  return json;
}

std::map<std::string, Tensor> saved_tensors(const Json& json) {
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, saved] : json.items()) {
    Tensor tensor{find_format(saved.at("format").get<std::string>()), shape_of(saved.at("shape"), name)};
    const std::string hex = saved.at("hex");
    require(std::ssize(hex) == 2 * element_count(tensor.shape) * tensor.format.bytes() &&
                hex.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos,
            "the bytes of {} do not match its shape", name);
    tensor.bytes.resize(hex.size() / 2);
    boost::algorithm::unhex(hex, reinterpret_cast<char*>(tensor.bytes.data()));
    tensors[name] = std::move(tensor);
  }
  return tensors;
}

std::string case_replay(const char* kind, const std::string& id, const OpCase& c, Json body) {
  body.update({{"op", c.op}, {"attributes", c.attributes}, {"tensors", tensors_json(c.tensors)}});
  return body["tensors"].is_null() ? "" : replay_text(kind, id, std::move(body));
}

OpCase saved_case(const Json& file) {
  return {find_op(file.at("op").get<std::string>()).name, saved_tensors(file.at("tensors")),
          file.at("attributes")};
}

std::string op_replay(const std::string& id, const OpCase& c, const Setting& setting) {
  return case_replay("op", id, c,
                     {{"planner", name_of(setting.planner)},
                      {"target", setting.target->name},
                      {"machine", machine_toml(setting.machine)}});
}

std::pair<OpCase, Setting> saved_op_case(const Json& file) {
  const OpCase c = saved_case(file);
  // A fault in a plan is the same on any SIMD target, so a CPU without the saved one can still replay it.
  const auto target =
      std::ranges::find(simd_targets(), file.at("target").get<std::string>(), &SimdTarget::name);
  return {c,
          {parse_machine(file.at("machine").get<std::string>(), "saved"),
           parse_name<Planner>(file.at("planner").get<std::string>(), "planner"),
           target == simd_targets().end() ? &best_simd_target() : &*target}};
}

OpCase shapes_case(const Op& op, const Json& json, Machine& machine) {
  require(json.is_object(), "a case must be a JSON object");
  OpCase c{op.name};
  for (const auto& [key, value] : json.items()) {
    if (key == "cores" || key == "ub") {
      const std::int64_t limit = key == "cores" ? kMaxCores : 1 << 30;
      require(value.is_number_integer() && value >= 1 && value <= limit,
              "{} must be a whole number from 1 to {}", key, limit);
      (key == "cores" ? machine.cores : machine.memory) = value;
      continue;
    }
    if (key == "dtypes" || value.is_null()) continue;
    const Parameter& parameter =
        find_named(op.parameters, key.ends_with(".format") ? key.substr(0, key.rfind('.')) : key, "key");
    if (key.ends_with(".format")) continue;
    if (parameter.kind == Parameter::attribute) {
      c.attributes[parameter.name] = value.is_string() ? value.get<std::string>() : value.dump();
    } else if (parameter.kind == Parameter::optional_table) {
      c.tensors[parameter.name] = table_of(value, key);
    } else {
      c.tensors[parameter.name] = {
          find_format(format_for(json, parameter, &parameter - op.parameters.data())), shape_of(value, key)};
    }
  }
  for (const Parameter& parameter : op.parameters) {
    require(parameter.kind != Parameter::tensor || c.tensors.contains(parameter.name),
            "the case needs a shape for {}", parameter.name);
  }
  return c;
}

}  // namespace exactile
