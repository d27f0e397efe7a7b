#pragma once

#include "core/conversion.hpp"
#include "properties/judge/subject.hpp"
#include "properties/ops/op.hpp"

// What most projects test: Gaussian inputs, a few round shapes, zeroed outputs with room to spare, and a
// relative tolerance of 1e-3. It is given our exact reference, which most do not have.

namespace exactile::faults {

bool passes_typical_test(const Conversion& conversion, const ConvertCall& convert);

/// `attributes` are added to each of the op's typical cases.
bool passes_typical_test(const Op& op, const std::map<std::string, std::string>& attributes,
                         const std::function<void(const OpCase&, Outputs&)>& call);

}  // namespace exactile::faults
