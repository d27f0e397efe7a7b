#pragma once

#include "properties/ops/op.hpp"
#include "properties/suite/check.hpp"

namespace exactile {

/// Every check that an op's record gives rise to. The laws are about `model`. The record must outlive the
/// checks.
Checks op_checks(const Op& op, const OpModel& model);

/// Our own reference, for any op of the catalogue.
Outputs reference_model(const OpCase& c);

Result replay_op(const nlohmann::json& file);

}  // namespace exactile
