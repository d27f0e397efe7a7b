#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "properties/judge/draw.hpp"

namespace exactile {

/// A case as the choices that its generator made, each counted from its least. Any list at all gives a valid
/// case, so cases can be mutated and shrunk with no knowledge of what they mean.
using Choices = std::vector<std::uint64_t>;

/// Makes the given choices, cut to each range. After them it chooses at random, or the least if it has no
/// seed.
class ChoiceDraw : public Draw {
 public:
  explicit ChoiceDraw(Choices given, std::optional<std::uint64_t> seed = {});

  std::int64_t between(std::int64_t low, std::int64_t high) override;

  const Choices& made() const { return made_; }

 private:
  Choices given_;
  std::optional<Random> random_;
  Choices made_;
};

/// Tries up to `budget` smaller lists, and returns the smallest that still fails. `failing` returns the
/// choices that the case really made, or nothing if it passes.
Choices shrink_choices(Choices choices, const std::function<std::optional<Choices>(const Choices&)>& failing,
                       int budget);

}  // namespace exactile
