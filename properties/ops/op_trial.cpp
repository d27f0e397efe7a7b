#include "properties/ops/op_trial.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.hpp"

namespace exactile {
namespace {

void invert(Tensor& tensor) {
  for (std::byte& byte : tensor.bytes) byte = ~byte;
}

bool is_within(std::uint64_t most, Steps steps, const Format& format, Code a, Code b) {
  if (steps == Steps::whole) return steps_between(format, a, b).value_or(~Code{0}) <= most;
  for (; steps == Steps::nibbles && a != b; a >>= 4, b >>= 4) {
    if (std::max(a & 15, b & 15) - std::min(a & 15, b & 15) > most) return false;
  }
  return a == b;
}

}  // namespace

bool OpTrial::has_elements() const {
  return std::ranges::any_of(expected, [](const auto& output) { return output.second.size() > 0; });
}

Outputs untouched_outputs(const Op& op, const OpTrial& trial) {
  Outputs outputs = trial.before;
  for (auto& [name, tensor] : outputs) invert(tensor);
  op.reference(trial.c, outputs);
  return outputs;
}

std::vector<Outputs> with_quotient_errors(const Op& op, const OpCase& c, int most) {
  std::vector<Outputs> variants;
  for (int ulps = -most; ulps <= most && op.reference_with_quotient_error != nullptr; ++ulps)
    op.reference_with_quotient_error(c, variants.emplace_back(op.prepare(c)), ulps);
  return variants;
}

std::optional<OpTrial> begin_trial(const Op& op, OpCase c) {
  OpTrial trial{std::move(c)};
  try {
    trial.expected = trial.before = op.prepare(trial.c);
    op.reference(trial.c, trial.expected);
  } catch (const InputError&) {
    return std::nullopt;
  }
  for (auto& [name, tensor] : trial.before) {
    const bool is_an_input = std::ranges::any_of(
        trial.c.tensors, [&, &tensor = tensor](const auto& input) { return input.second == tensor; });
    if (is_an_input) continue;
    tensor = trial.expected.at(name);
    invert(tensor);
  }
  trial.actual = trial.before;
  return trial;
}

void require_tolerance_applies(const Op& op, const Tolerance& tolerance) {
  require(tolerance.kind != Tolerance::neighbour && tolerance.kind != Tolerance::statistical,
          "that tolerance is for conversions; an op takes steps=N or quotient");
  require(tolerance.kind != Tolerance::quotient || op.reference_with_quotient_error != nullptr,
          "tolerance quotient does not apply to {}", op.name);
}

std::vector<WrongElement> wrong_elements(const Op& op, const OpTrial& trial, const Tolerance& tolerance,
                                         std::uint64_t* tolerated) {
  std::vector<WrongElement> wrong;
  if (trial.actual == trial.expected) return wrong;
  const std::vector<Outputs> allowed =
      tolerance.kind == Tolerance::quotient ? with_quotient_errors(op, trial.c, 1) : std::vector<Outputs>{};
  // No tolerance reaches what the reference leaves alone.
  const Outputs untouched = tolerance.kind == Tolerance::steps ? untouched_outputs(op, trial) : Outputs{};
  for (const auto& [name, want] : trial.expected) {
    const Tensor& got = trial.actual.at(name);
    for (std::int64_t i = 0; i < want.size(); ++i) {
      const Code actual = got.at(i);
      if (same_value(want.format, want.at(i), actual)) continue;
      const bool is_near = tolerance.kind == Tolerance::steps && untouched.at(name).at(i) == want.at(i) &&
                           actual != (~want.at(i) & low_bits(8 * want.format.bytes())) &&
                           is_within(tolerance.most_steps,
                                     op.steps_at != nullptr ? op.steps_at(trial.c, name, i) : Steps::whole,
                                     want.format, want.at(i), actual);
      const bool is_allowed = is_near || std::ranges::any_of(allowed, [&, &name = name](const Outputs& o) {
                                return o.at(name).at(i) == actual;
                              });
      if (!is_allowed) wrong.push_back({&name, i});
      if (is_allowed && tolerated != nullptr) ++*tolerated;
    }
  }
  return wrong;
}

std::string describe(const OpCase& c) {
  std::vector<std::string> parts;
  for (const auto& [name, tensor] : c.tensors)
    parts.push_back(fmt::format("{} {}{}", name, tensor.format.label(), to_string(tensor.shape)));
  for (const auto& [name, value] : c.attributes) parts.push_back(fmt::format("{}={}", name, value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace exactile
