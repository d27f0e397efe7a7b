#pragma once

#include <string>

#include "proofs/path.hpp"

namespace exactile::proofs {

/// The query as SMT-LIB declarations and assertions, in nonlinear integer arithmetic.
std::string exact_script(const Path& path, const Query& query);

/// A linear relaxation: each product becomes a variable of its own, tied to the rest only by instances of
/// "multiplying by a number that is not negative keeps order". If it is unsat, so is the query. Tiling claims
/// seldom need more, and Z3 decides these in milliseconds where its nonlinear engine can run out of steps.
/// A `deep` one also ties together the new products that those instances bring in.
std::string linear_script(const Path& path, const Query& query, bool deep);

std::string smt_number(const Big& number);

}  // namespace exactile::proofs
