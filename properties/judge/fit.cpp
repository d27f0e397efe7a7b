#include "properties/judge/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <set>

#include "core/random.hpp"
#include "properties/judge/hypotheses.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/judge/mixes.hpp"
#include "properties/judge/stimulus.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

constexpr int kMaxHypotheses = 12;
constexpr std::size_t kSampledMismatches = 160;
constexpr std::size_t kShortlist = 24;

/// A sign and a binade of the input.
using Cell = std::pair<bool, int>;
/// NaNs, infinities, zeros and inputs past the largest value.
constexpr Cell kSpecials{false, std::numeric_limits<int>::min()};

struct Fit {
  std::size_t hypothesis = 0;
  std::vector<std::size_t> explained;
  std::set<Cell> cells;
  std::size_t contradicted_cells = 0;
};

struct Adopted {
  const Hypothesis* hypothesis;
  std::set<Cell> cells;
  bool is_uncontradicted;
  Cause cause;
};

class Fitter {
 public:
  Fitter(const Conversion& conversion, const Observations& observations)
      : conversion_(conversion), observations_(observations), hypotheses_(hypotheses_for(conversion)) {
    for (const Observation& o : observations) open_.push_back(!is_right(conversion, o));
    for (std::size_t i = 0; i < observations.size(); ++i) {
      if (!observations[i].expected.specified) continue;
      cells_[cell_of(observations[i].input)].push_back(i);
    }
  }

  /// Returns the rivals. The observations need not outlive this call.
  std::string run() {
    for (int round = 0; round < kMaxHypotheses; ++round) {
      std::vector<Fit> fits;
      for (const std::size_t hypothesis : shortlist()) fits.push_back(fit(hypothesis));
      std::ranges::stable_sort(fits, std::greater{}, merit);
      if (fits.empty() || fits.front().explained.empty() || may_be_chance(fits.front()) || has_rival(fits))
        break;
      adopt(fits.front());
    }
    return rivals_;
  }

  /// Whether one hypothesis accounts for every mismatch of an input in range.
  bool is_simple() const {
    return adopted_.size() <= 1 && std::ranges::all_of(cells_, [&](const auto& cell) {
             return cell.first == kSpecials ||
                    std::ranges::none_of(cell.second, [&](std::size_t i) { return is_open(i); });
           });
  }

  const Cause* cause_of(const Observation& wrong) const {
    const InputFacts facts = classify(conversion_, wrong.input);
    for (const Adopted& fit : adopted_) {
      if (reaches(fit, facts) && vote(*fit.hypothesis, wrong) == Vote::borne_out) return &fit.cause;
    }
    return nullptr;
  }

 private:
  /// Far below the smallest value all inputs round alike, so those binades are one cell.
  Cell cell_of(Code input) const { return cell_of(classify(conversion_, input)); }
  Cell cell_of(const InputFacts& facts) const {
    if (facts.kind <= InputClass::zero) return kSpecials;
    return {facts.negative, std::max(facts.binade, finest_spacing(conversion_.to()) - 3)};
  }

  bool is_wrong(std::size_t i) const { return !is_right(conversion_, observations_[i]); }
  bool is_open(std::size_t i) const { return open_[i]; }

  bool same(const Hypothesis& h, Code predicted, Code seen) const {
    const Format& to = conversion_.to();
    if (h.ignores_zero_sign && (predicted & to.magnitude_mask()) == 0 && (seen & ~to.sign_bit()) == 0)
      return true;
    return is_acceptable(conversion_, {predicted}, seen);
  }

  enum class Vote { none, borne_out, contradicted, neither };

  Vote vote(const Hypothesis& h, std::size_t i) const { return vote(h, observations_[i]); }
  Vote vote(const Hypothesis& h, const Observation& o) const {
    const Code predicted = predict(conversion_, {&h}, o.input, o.random);
    if (same(h, predicted, o.expected.code)) return Vote::none;
    if (same(h, predicted, o.actual) &&
        (o.last == o.input || same(h, predict(conversion_, {&h}, o.last, o.random), o.actual)))
      return Vote::borne_out;
    return is_right(conversion_, o) ? Vote::contradicted : Vote::neither;
  }

  /// The hypotheses that do best on a sample of the open mismatches and of the right results beside them.
  std::vector<std::size_t> shortlist() const {
    std::vector<std::size_t> wrong;
    std::vector<std::size_t> right;
    std::vector<std::size_t> wrong_specials;
    for (const auto& [cell, members] : cells_) {
      if (std::ranges::none_of(members, [&](std::size_t i) { return is_open(i); })) continue;
      for (const std::size_t i : members) {
        if (is_open(i)) (cell == kSpecials ? wrong_specials : wrong).push_back(i);
        if (!is_wrong(i) && cell != kSpecials) right.push_back(i);
      }
    }
    const auto count = [&](const Hypothesis& h, const std::vector<std::size_t>& all, std::size_t most,
                           Vote wanted) {
      const std::size_t taken = std::min(all.size(), most);
      double votes = 0;
      for (std::size_t k = 0; k < taken; ++k)
        votes += vote(h, all[taken == all.size() ? k : scattered(k, all.size())]) == wanted ? 1 : 0;
      return taken == 0 ? 0 : votes * static_cast<double>(all.size()) / static_cast<double>(taken);
    };
    std::vector<std::pair<double, std::size_t>> scores;
    for (std::size_t h = 0; h < hypotheses_.size(); ++h) {
      double support = count(hypotheses_[h], wrong, kSampledMismatches, Vote::borne_out);
      if (hypotheses_[h].explains_specials)
        support += count(hypotheses_[h], wrong_specials, kSampledMismatches, Vote::borne_out);
      if (support > 0)
        scores.emplace_back(
            -support /
                (1 + 4 * count(hypotheses_[h], right, 4 * kSampledMismatches, Vote::contradicted) / support),
            h);
    }
    std::ranges::sort(scores);
    std::vector<std::size_t> best;
    const std::size_t affordable =
        std::clamp<std::size_t>(3'000'000 / (wrong.size() + right.size() + 1), 6, kShortlist);
    for (std::size_t k = 0; k < std::min(scores.size(), affordable); ++k) best.push_back(scores[k].second);
    std::ranges::sort(best);
    return best;
  }

  Fit fit(std::size_t hypothesis) const {
    const Hypothesis& h = hypotheses_[hypothesis];
    Fit result{hypothesis};
    std::size_t unaccounted = 0;
    for (const auto& [cell, members] : cells_) {
      if (cell == kSpecials && !h.explains_specials) continue;
      std::vector<std::size_t> borne_out;
      std::size_t missed = 0;
      const bool contradicted = std::ranges::any_of(members, [&](std::size_t i) {
        const Vote v = vote(h, i);
        if (v == Vote::borne_out && is_open(i)) borne_out.push_back(i);
        if (v == Vote::neither && is_open(i)) ++missed;
        return v == Vote::contradicted;
      });
      result.contradicted_cells += contradicted ? 1 : 0;
      unaccounted += missed;
      // A few lucky hits among other wrong results are not a fit.
      if (contradicted || borne_out.size() <= missed) continue;
      if (cell != kSpecials) result.cells.insert(cell);
      result.explained.insert(result.explained.end(), borne_out.begin(), borne_out.end());
    }
    const bool is_partial =
        unaccounted > result.explained.size() / 2 || result.contradicted_cells > result.cells.size() / 4;
    if (is_partial && (h.must_hold_everywhere || result.cells.empty())) result.explained.clear();
    return result;
  }

  /// Most mismatches explained, then fewest binades against it.
  static std::pair<std::size_t, std::ptrdiff_t> merit(const Fit& f) {
    return {f.explained.size(), -static_cast<std::ptrdiff_t>(f.contradicted_cells)};
  }

  /// Among many wrong results, some hypothesis has the few of a sparse binade by luck.
  bool may_be_chance(const Fit& f) const {
    constexpr std::size_t kLeastEvidence = 6;
    if (f.explained.size() >= kLeastEvidence || f.contradicted_cells <= f.cells.size()) return false;
    std::size_t open = 0;
    for (const auto& [cell, members] : cells_) {
      if (cell != kSpecials)
        open += std::ranges::count_if(members, [&](std::size_t i) { return is_open(i); });
    }
    return open > 10 * f.explained.size();
  }

  /// Whether another cause fits as well, and other inputs would have told the two apart.
  bool has_rival(const std::vector<Fit>& fits) {
    const Hypothesis& best = hypotheses_[fits.front().hypothesis];
    std::set<std::string> rivals;
    for (const Fit& other : fits) {
      const Hypothesis& h = hypotheses_[other.hypothesis];
      if (merit(other) != merit(fits.front()) || h.cause.name == best.cause.name) continue;
      if (probes_.inputs.empty()) probes_ = make_stimulus(conversion_, 0);
      for (std::size_t i = 0; i < probes_.inputs.size(); ++i) {
        const std::uint32_t random = probes_.random.empty() ? 0 : probes_.random[i];
        if (!other.cells.contains(cell_of(probes_.inputs[i]))) continue;
        if (same(best, predict(conversion_, {&best}, probes_.inputs[i], random),
                 predict(conversion_, {&h}, probes_.inputs[i], random)))
          continue;
        rivals.insert({best.cause.name, h.cause.name});
        break;
      }
    }
    rivals_ = fmt::format("{}", fmt::join(rivals, ", "));
    return !rivals.empty();
  }

  /// A rounding fault reaches past the largest value only from the binade next to it; another mode has its
  /// own rule for overflow as well.
  bool reaches(const Adopted& fit, const InputFacts& facts) const {
    if (cell_of(facts) != kSpecials) return fit.cells.contains(cell_of(facts));
    const int top = conversion_.to().max_exponent();
    const bool holds_at_top = fit.is_uncontradicted || fit.cells.contains({facts.negative, top});
    const bool is_near =
        facts.kind == InputClass::past_largest && (fit.hypothesis->is_rounding_mode || facts.binade <= top);
    return fit.hypothesis->explains_specials || (is_near && holds_at_top);
  }

  void adopt(Fit f) {
    const Hypothesis& h = hypotheses_[f.hypothesis];
    adopted_.push_back({&h, f.cells, f.contradicted_cells == 0, h.cause});
    if (f.contradicted_cells > 0) adopted_.back().cause.behaviour += extent_of(f.cells);
    for (const std::size_t i : cells_[kSpecials]) {
      if (is_open(i) && cause_of(observations_[i]) != nullptr) f.explained.push_back(i);
    }
    for (const std::size_t i : f.explained) open_[i] = false;
  }

  static std::string extent_of(const std::set<Cell>& cells) {
    const auto [low, high] = std::ranges::minmax(cells, {}, &Cell::second);
    const char* sign = "";
    if (cells.begin()->first == cells.rbegin()->first)
      sign = cells.begin()->first ? "negative " : "positive ";
    return fmt::format(", for {}inputs of magnitude 2^{} to 2^{}", sign, low.second, high.second + 1);
  }

  const Conversion& conversion_;
  const Observations& observations_;
  std::vector<Hypothesis> hypotheses_;
  std::map<Cell, std::vector<std::size_t>> cells_;
  Stimulus probes_;
  std::vector<bool> open_;  // wrong, and not yet accounted for
  std::vector<Adopted> adopted_;
  std::string rivals_;
};

/// Bits of the output that never change, and are all that is wrong. They would otherwise be taken in part
/// for rounding faults.
std::optional<Explanation> fit_stuck_bits(const Conversion& conversion, const Observations& observations) {
  constexpr std::size_t kLeastCodes = 4;
  const Format& to = conversion.to();
  Code differs = 0;
  Code ever_set = 0;
  Code ever_clear = 0;
  std::set<Code> spoilt;
  for (const Observation& o : observations) {
    if (!o.expected.specified) continue;
    ever_set |= o.actual;
    ever_clear |= ~o.actual;
    if (is_right(conversion, o) || to.is_nan(o.expected.code)) continue;
    differs |= o.actual ^ o.expected.code;
    if (spoilt.size() < kLeastCodes) spoilt.insert(o.expected.code);
  }
  // An output that never changes at all is a fill.
  const Code changing = ever_set & ever_clear;
  if (spoilt.size() < kLeastCodes || changing == 0 || (differs & changing) != 0 || differs > to.mask() ||
      std::popcount(differs) > to.bits / 2)
    return std::nullopt;
  const auto cause =
      std::make_shared<Cause>(Cause{"stuck-bits", fmt::format("has bits {} of its output stuck at {}",
                                                              to.hex(differs), to.hex(ever_set & differs))});
  return Explanation{[=](const Observation& wrong) {
    return ((wrong.actual ^ wrong.expected.code) & ~differs) == 0 ? cause.get() : nullptr;
  }};
}

}  // namespace

Explanation fit_hypotheses(const Conversion& conversion, const Observations& observations) {
  if (std::ranges::all_of(observations, std::bind_front(is_right, std::cref(conversion))))
    return {[](const Observation&) -> const Cause* { return nullptr; }};
  const auto fitter = std::make_shared<Fitter>(conversion, observations);
  Explanation one_by_one{std::bind_front(&Fitter::cause_of, fitter), fitter->run()};
  if (fitter->is_simple()) return one_by_one;
  if (const std::optional<Explanation> stuck = fit_stuck_bits(conversion, observations)) return *stuck;
  return fit_mix(conversion, observations).value_or(one_by_one);
}

std::vector<Code> telling_inputs(const Conversion& conversion, const Observations& observations,
                                 std::uint64_t seed) {
  constexpr std::size_t kStartingPoints = 48;
  const Format& from = conversion.from();
  Observations wrong;
  std::ranges::remove_copy_if(observations, std::back_inserter(wrong),
                              std::bind_front(is_right, std::cref(conversion)));
  const std::vector<Hypothesis> hypotheses = hypotheses_for(conversion);
  Random random(seed);
  std::set<Code> inputs;
  for (std::size_t k = 0; k < std::min(wrong.size(), kStartingPoints); ++k) {
    const Observation& start = wrong[random.next() % wrong.size()];
    std::vector<const Hypothesis*> rivals;
    for (const Hypothesis& h : hypotheses) {
      if (predict(conversion, {&h}, start.input, start.random) == start.actual) rivals.push_back(&h);
    }
    const int width = from.is_integer() ? classify(conversion, start.input).binade : from.mantissa_bits;
    for (int bit = 0; bit < width && !rivals.empty(); ++bit) {
      for (const Code input :
           {start.input ^ Code{1} << bit, start.input ^ (random.next() & low_bits(bit + 1))}) {
        // One that stands alone is set against the reference.
        const Code first = predict(conversion, {rivals.front()}, input, 0);
        const bool tells = rivals.size() == 1 ? first != reference::convert(conversion, input).code
                                              : std::ranges::any_of(rivals, [&](const Hypothesis* h) {
                                                  return predict(conversion, {h}, input, 0) != first;
                                                });
        if (tells && !std::ranges::binary_search(observations, input, {}, &Observation::input))
          inputs.insert(input);
      }
    }
  }
  return {inputs.begin(), inputs.end()};
}

}  // namespace exactile
