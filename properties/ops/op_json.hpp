#pragma once

#include "properties/ops/run.hpp"

namespace exactile {

/// Null if the bytes would be too many for a replay file.
nlohmann::json tensors_json(const std::map<std::string, Tensor>& tensors);
std::map<std::string, Tensor> saved_tensors(const nlohmann::json& json);

/// The text of a replay file with the case's real bytes, or nothing if they would be too many for one.
std::string case_replay(const char* kind, const std::string& id, const OpCase& c, nlohmann::json body);
OpCase saved_case(const nlohmann::json& file);

/// The same for a kernel of ours.
std::string op_replay(const std::string& id, const OpCase& c, const Setting& setting);
std::pair<OpCase, Setting> saved_op_case(const nlohmann::json& file);

/// A case for `exactile plan`: shapes in place of tensors. `cores` and `ub` in it override the machine's.
OpCase shapes_case(const Op& op, const nlohmann::json& json, Machine& machine);

}  // namespace exactile
