#include "properties/judge/mixes.hpp"

#include <algorithm>
#include <memory>
#include <set>

#include "properties/judge/hypotheses.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/judge/stimulus.hpp"

namespace exactile {
namespace {

// Among so many pairs, some would fit a few mismatches by chance.
constexpr std::ptrdiff_t kLeastEvidence = 6;
constexpr std::size_t kMostVerified = 24;

/// The second may be null.
using Mix = std::pair<const Hypothesis*, const Hypothesis*>;

class MixFitter {
 public:
  MixFitter(const Conversion& conversion, const Observations& observations)
      : conversion_(conversion), hypotheses_(hypotheses_for(conversion)) {
    for (const Observation& o : observations) {
      if (!o.expected.specified) continue;
      if (!is_ordinary(o.input)) {
        others_.push_back(&o);
      } else {
        (is_right(conversion, o) || agrees(o.expected.code, o.actual) ? right_ : wrong_).push_back(&o);
      }
    }
  }

  /// The observations need not outlive this call.
  bool run() {
    if (std::ssize(wrong_) < kLeastEvidence) return false;
    for (const Hypothesis& h : hypotheses_) consider({&h, nullptr});
    for (std::size_t second = 0;
         second < hypotheses_.size() && (fits_.empty() || fits_.front().second != nullptr); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        if (hypotheses_[first].combines_with(hypotheses_[second]))
          consider({&hypotheses_[first], &hypotheses_[second]});
      }
    }
    return !fits_.empty() && !has_rival();
  }

  /// The fault that gives this result alone. If it takes both it is the second, unless that is a wrong
  /// format, which has results enough to its name.
  const Cause* cause_of(const Observation& wrong) const {
    const auto [first, second] = fits_.front();
    const InputClass kind = classify(conversion_, wrong.input).kind;
    const auto explains = [&](Mix mix) {
      const Code predicted = predict_for(mix, wrong.input, wrong.random);
      return is_ordinary(wrong.input)
                 ? agrees(predicted, wrong.actual) && !agrees(wrong.expected.code, wrong.actual)
                 : is_acceptable(conversion_, {predicted}, wrong.actual);
    };
    const bool is_first =
        second == nullptr || explains({first, nullptr}) || (second->instead && !explains({second, nullptr}));
    const Hypothesis* hypothesis = is_first ? first : second;
    const bool is_far_out = kind <= InputClass::zero &&
                            (kind != InputClass::past_largest ||
                             classify(conversion_, wrong.input).binade > conversion_.to().max_exponent());
    if (is_far_out && second != nullptr && second->explains_specials)
      return explains(fits_.front()) ? &second->cause : nullptr;
    if (is_far_out && !hypothesis->explains_specials && !hypothesis->is_rounding_mode) return nullptr;
    if (explains(fits_.front())) return &hypothesis->cause;
    // Between the largest value of one format and that of another, any kind of overflow is the format's
    // doing.
    const Hypothesis* format = first->instead ? first : second;
    const bool is_formats =
        format != nullptr && format->instead && is_ordinary(wrong.input) && is_at_limit(wrong.actual);
    return is_formats ? &format->cause : nullptr;
  }

 private:
  bool is_ordinary(Code input) const {
    const InputFacts facts = classify(conversion_, input);
    return facts.kind > InputClass::zero && facts.binade >= finest_spacing(conversion_.to()) - 2;
  }

  bool is_at_limit(Code code) const {
    const Format& to = conversion_.to();
    const Code magnitude = code & to.magnitude_mask();
    return !to.is_integer() && (to.is_nan(code) || magnitude == to.largest_code() ||
                                (to.has_infinity() && magnitude == to.infinity_code()));
  }

  bool agrees(Code predicted, Code seen) const {
    const Format& to = conversion_.to();
    const bool both_zero = !to.is_integer() && to.has_zero && ((predicted | seen) & ~to.sign_bit()) == 0;
    return predicted == seen || both_zero || (is_at_limit(predicted) && is_at_limit(seen));
  }

  Code predict_for(Mix mix, Code input, std::uint32_t random) const {
    return mix.second == nullptr ? predict(conversion_, {mix.first}, input, random)
                                 : predict(conversion_, {mix.first, mix.second}, input, random);
  }

  bool predicts(Mix mix, const Observation& o) const {
    return agrees(predict_for(mix, o.input, o.random), o.actual) &&
           (o.last == o.input || agrees(predict_for(mix, o.last, o.random), o.actual));
  }

  static std::set<std::string> causes_of(Mix mix) {
    return {mix.first->cause.name, (mix.second != nullptr ? mix.second : mix.first)->cause.name};
  }

  /// Of two with the same causes, the better has more of the other inputs right as well.
  std::size_t others_missed(Mix mix) const {
    constexpr std::size_t kSampled = 256;
    std::size_t missed = 0;
    for (std::size_t k = 0; k < others_.size(); k += others_.size() / kSampled + 1)
      missed += is_acceptable(conversion_, {predict_for(mix, others_[k]->input, others_[k]->random)},
                              others_[k]->actual)
                    ? 0
                    : 1;
    return missed;
  }

  void consider(Mix mix) {
    // What has ruled out one mix rules out most, so those observations are tried first.
    const auto miss =
        std::ranges::find_if(telling_, [&](const Observation* o) { return !predicts(mix, *o); });
    if (miss != telling_.end()) {
      std::rotate(telling_.begin(), miss, miss + 1);
      return;
    }
    const auto alike = std::ranges::find(fits_, causes_of(mix), causes_of);
    if (verified_ >= kMostVerified || (alike != fits_.end() && others_missed(mix) >= others_missed(*alike)))
      return;
    for (const auto* list : {&wrong_, &right_}) {
      for (std::size_t k = 0; k < list->size(); ++k) {
        const Observation* o = (*list)[scattered(k, list->size())];
        if (predicts(mix, *o)) continue;
        telling_.insert(telling_.begin(), o);
        return;
      }
    }
    ++verified_;
    const auto is_needed = [&](const Hypothesis* other) {
      std::ptrdiff_t missed = 0;
      return std::ranges::any_of(wrong_,
                                 [&](const Observation* o) {
                                   return (missed += predicts({other, nullptr}, *o) ? 0 : 1) >=
                                          kLeastEvidence;
                                 }) ||
             std::ranges::any_of(right_, [&](const Observation* o) {
               return (missed += predicts({other, nullptr}, *o) ? 0 : 1) >= kLeastEvidence;
             });
    };
    if (mix.second != nullptr && !(is_needed(mix.first) && is_needed(mix.second))) return;
    alike == fits_.end() ? fits_.push_back(mix) : void(*alike = mix);
  }

  /// Whether other causes fit as well, and other inputs would have told them apart.
  bool has_rival() const {
    const Observations probes = fits_.size() > 1 ? expect_stimulus(conversion_, 0) : Observations{};
    return std::ranges::any_of(probes, [&](const Observation& o) {
      return is_ordinary(o.input) && std::ranges::any_of(fits_, [&](Mix mix) {
               return !agrees(predict_for(mix, o.input, o.random),
                              predict_for(fits_.front(), o.input, o.random));
             });
    });
  }

  const Conversion& conversion_;
  std::vector<Hypothesis> hypotheses_;
  std::vector<const Observation*> wrong_;
  std::vector<const Observation*> right_;
  std::vector<const Observation*> others_;  // not ordinary
  std::vector<const Observation*> telling_;
  std::size_t verified_ = 0;
  std::vector<Mix> fits_;
};

}  // namespace

std::optional<Explanation> fit_mix(const Conversion& conversion, const Observations& observations) {
  const auto fitter = std::make_shared<MixFitter>(conversion, observations);
  return fitter->run() ? std::optional(Explanation{std::bind_front(&MixFitter::cause_of, fitter)})
                       : std::nullopt;
}

}  // namespace exactile
