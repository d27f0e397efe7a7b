#pragma once

#include <nlohmann/json.hpp>

#include "core/tensor.hpp"
#include "properties/judge/program.hpp"
#include "simulator/machine.hpp"

// A user's tiler: a program that reads a shape as JSON and prints its plan. docs/fuzzing.md has both forms.

namespace exactile {

constexpr int kTilerVersion = 1;

struct TilerCase {
  Shape shape;
  std::int64_t element_bytes;
  Machine machine;
};

/// The first thing that is wrong with a plan.
std::optional<Finding> check_plan(const TilerCase& c, const nlohmann::json& plan);

struct TilerRun {
  std::optional<Finding> finding;
  nlohmann::json plan;  // null if the tiler declined the shape, or failed
};

TilerRun run_tiler(Command& tiler, const TilerCase& c);

std::string tiler_replay(const Program& program, const TilerCase& c);
Result replay_tiler(const nlohmann::json& file);

}  // namespace exactile
