#pragma once

#include "properties/ops/run.hpp"

namespace exactile {

/// The text of a replay file with the case's real bytes, or nothing if they would be too many for one.
std::string op_replay(const std::string& id, const OpCase& c, const Setting& setting);
std::pair<OpCase, Setting> saved_op_case(const nlohmann::json& file);

/// A case for `exactile plan`: shapes in place of tensors. `cores` and `ub` in it override the machine's.
OpCase shapes_case(const Op& op, const nlohmann::json& json, Machine& machine);

}  // namespace exactile
