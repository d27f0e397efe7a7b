#include "properties/judge/choices.hpp"

#include <algorithm>
#include <bit>

namespace exactile {

ChoiceDraw::ChoiceDraw(Choices given, std::optional<std::uint64_t> seed) : given_(std::move(given)) {
  if (seed) random_.emplace(*seed);
}

std::int64_t ChoiceDraw::between(std::int64_t low, std::int64_t high) {
  const auto limit = static_cast<std::uint64_t>(high - low);
  std::uint64_t choice = 0;
  if (made_.size() < given_.size()) {
    choice = std::min(given_[made_.size()], limit);
  } else if (random_) {
    choice = random_->between(low, high) - low;
  }
  made_.push_back(choice);
  return low + static_cast<std::int64_t>(choice);
}

Choices shrink_choices(Choices choices, const std::function<std::optional<Choices>(const Choices&)>& failing,
                       int budget) {
  // A choice this wide is a seed, and no value of it is simpler than another.
  constexpr std::uint64_t kSeedLike = std::uint64_t{1} << 50;
  const auto try_lower = [&](std::size_t i, std::uint64_t value) {
    if (budget-- <= 0) return false;
    Choices candidate = choices;
    candidate[i] = value;
    const std::optional<Choices> made = failing(candidate);
    if (made) choices = *made;
    return made.has_value();
  };
  for (Choices before; before != choices && budget > 0;) {
    before = choices;
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if (choices[i] == 0 || try_lower(i, 0) || choices[i] >= kSeedLike) continue;
      for (std::uint64_t step = std::bit_floor(choices[i]); step > 0 && i < choices.size(); step /= 2) {
        if (step < choices[i]) try_lower(i, choices[i] - step);
      }
    }
  }
  return choices;
}

}  // namespace exactile
