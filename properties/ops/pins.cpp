#include "properties/ops/pins.hpp"

#include "core/error.hpp"

namespace exactile {

Pins::Pins(const Op& op, const std::map<std::string, std::string>& values) : op_(op) {
  for (const Parameter& parameter : op.parameters) {
    if (parameter.name == "profile") attributes_["profile"] = parameter.fallback;
  }
  for (const auto& [key, value] : values) {
    const bool is_format = key.ends_with(".format");
    const Parameter& parameter =
        find_named(op.parameters, is_format ? key.substr(0, key.rfind('.')) : key, "key");
    if (parameter.kind == Parameter::attribute && !is_format) {
      same_name(value, "any") ? void(attributes_.erase(parameter.name))
                              : void(attributes_[parameter.name] = value);
      continue;
    }
    require(parameter.kind != Parameter::attribute &&
                (is_format || (parameter.kind != Parameter::tensor && same_name(value, "none"))),
            "cases are generated here, so {} takes no file; a tensor takes NAME.format=FORMAT, and an "
            "optional one NAME=none",
            key);
    formats_[parameter.name] = is_format ? find_format(value).name : "none";
  }
  constexpr int kTries = 2000;
  RandomDraw random(0);
  for (int attempt = 0; attempt < kTries; ++attempt) {
    if (draw(random)) return;
  }
  // If an attribute is at fault, this says why.
  op.outputs(op.draw(random).with(attributes_));
  throw InputError("no generated case of {} has all of those keys", op.name);
}

std::optional<OpCase> Pins::fit(OpCase c) const {
  for (const auto& [name, value] : attributes_) c.attributes[name] = value;
  for (const auto& [name, format] : formats_) {
    if ((c.tensors.contains(name) ? c.tensors.at(name).format.name : "none") != format) return std::nullopt;
  }
  try {
    op_.outputs(c);
    return c;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace exactile
