#include "proofs/report.hpp"

#include <fmt/format.h>

#include "core/error.hpp"

namespace exactile::proofs {

std::int64_t value_in(const Witness& witness, const std::string& input) {
  for (const auto& [name, value] : witness) {
    if (name == input) return value;
  }
  throw InputError("the witness has no value for '{}'", input);
}

std::string to_string(const Witness& witness) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : witness) parts.push_back(fmt::format("{} = {}", name, value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Report& Report::operator+=(const Report& other) {
  const auto append = [](auto& to, const auto& more) { to.insert(to.end(), more.begin(), more.end()); };
  append(claims, other.claims);
  append(refutations, other.refutations);
  append(unknowns, other.unknowns);
  append(path_witnesses, other.path_witnesses);
  paths += other.paths;
  obligations += other.obligations;
  queries += other.queries;
  solver_steps += other.solver_steps;
  return *this;
}

std::string to_string(const Report& report) {
  if (report.proved())
    return fmt::format("proved: {} obligations on {} paths\n", report.obligations, report.paths);
  std::string text;
  for (const auto& [claim, witness, detail, is_least] : report.refutations) {
    text += fmt::format("refuted: {}\n  {} {}\n", claim, is_least ? "first at" : "at", to_string(witness));
    if (!detail.empty()) text += fmt::format("  where {}\n", detail);
  }
  for (const std::string& unknown : report.unknowns) text += fmt::format("unknown: {}\n", unknown);
  return text;
}

}  // namespace exactile::proofs
