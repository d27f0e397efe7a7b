#include <fmt/format.h>

#include <algorithm>

#include "proofs/prove.hpp"

namespace exactile::proofs {
namespace {

struct Unmet : std::exception {};

}  // namespace

Checked Replay::input(const std::string& name, std::int64_t low, std::int64_t high) {
  if (chooser_ && low <= high && std::ranges::count(witness_, name, &Witness::value_type::first) == 0)
    witness_.emplace_back(name, chooser_(name, low, high));
  const auto entry = std::ranges::find(witness_, name, &Witness::value_type::first);
  // A witness ends at the claim that it breaks; any value serves for the inputs declared after that.
  const std::int64_t value = entry == witness_.end() ? low : entry->second;
  assume(name, value >= low && value <= high);
  return value;
}

int Replay::choose(const std::string& name, std::initializer_list<int> values) {
  if (chooser_ && std::ranges::count(witness_, name, &Witness::value_type::first) == 0) {
    const std::int64_t wish = chooser_(name, std::min(values), std::max(values));
    witness_.emplace_back(name, std::ranges::min(values, {}, [=](int v) { return std::abs(v - wish); }));
  }
  const auto value = static_cast<int>(input(name, std::min(values), std::max(values)).value());
  assume(name, std::ranges::count(values, value) != 0);
  return value;
}

void Replay::assume(const std::string& /*in_words*/, Truth condition) {
  if (!condition) throw Unmet();
}

void Replay::assume_product(const std::string& in_words, std::initializer_list<Checked> factors,
                            std::int64_t limit) {
  for (const Checked factor : factors) {
    assume(in_words, factor >= 1 && factor <= limit);
    limit /= factor.value();
  }
}

void Replay::check(const std::string& claim, Truth condition, Shown<Checked> shown) {
  reached.insert(claim);
  if (condition) return;
  Witness values;
  for (const auto& [name, value] : shown) values.emplace_back(name, value.value());
  broken.emplace(claim, to_string(values));
}

Replay replay(const Proof& proof, const Witness& witness, const Replay::Chooser& chooser) {
  Replay context(witness, chooser);
  try {
    proof.concrete(context);
  } catch (const Undefined& undefined) {
    context.broken.emplace(undefined.claim, undefined.what());
  } catch (const Unmet&) {
    context.meets_assumptions = false;
  }
  return context;
}

}  // namespace exactile::proofs
