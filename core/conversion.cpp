#include "core/conversion.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/profile.hpp"

namespace exactile {

bool rounding_applies(const Format& from, const Format& to, Rounding rounding) {
  if (rounding != Rounding::hybrid || holds_exactly(from, to)) return true;
  return to.family == Family::hifloat8 &&
         (from.name == "float32" || from.name == "float16" || from.name == "bfloat16");
}

Conversion::Conversion(ConversionRequest request) : request_(std::move(request)) {
  require(request_.random_bits >= 1 && request_.random_bits <= kMaxRandomBits,
          "stochastic rounding takes 1 to {} random bits, not {}", kMaxRandomBits, request_.random_bits);
  if (request_.profile.empty()) {
    steps_ = {default_cast(from(), to(), request_.saturate)};
    if (request_.rounding) steps_.back().policy.rounding = *request_.rounding;
  } else {
    const Profile& profile = find_profile(request_.profile);
    request_.profile = profile.name;
    auto [steps, assumptions] = profile.resolve(request_);
    steps_ = std::move(steps);
    assumptions_ = std::move(assumptions);
  }
  Cast& last = steps_.back();
  request_.rounding = last.policy.rounding;
  require(
      rounding_applies(last.from, last.to, last.policy.rounding),
      "hybrid rounding does not apply from {} to {}: it is defined only from float32, float16 and bfloat16 "
      "to hifloat8",
      from().label(), to().label());
  last.policy.random_bits = request_.random_bits;
  if (holds_exactly(last.from, last.to)) last.policy.rounding = Rounding::nearest_even;
}

Conversion Conversion::of(const Cast& cast) {
  Conversion conversion({.from = cast.from,
                         .to = cast.to,
                         .rounding = cast.policy.rounding,
                         .random_bits = cast.policy.random_bits});
  const Rounding rounding = conversion.policy().rounding;
  conversion.steps_ = {cast};
  conversion.steps_.back().policy.rounding = rounding;
  return conversion;
}

bool Conversion::is_monotone() const {
  return std::ranges::none_of(steps_, [](const Cast& step) {
    return step.policy.rounding == Rounding::hybrid || step.policy.rounding == Rounding::stochastic ||
           step.policy.overflow == OnOverflow::wrap;
  });
}

std::string Conversion::id() const {
  const Rounding rounding = request_.rounding.value_or(policy().rounding);
  std::string id = fmt::format("convert/{}/{}/{}", from().label(), to().label(), name_of(rounding));
  if (needs_random_bits() && request_.random_bits != kDefaultRandomBits) {
    id += fmt::format("-{}", request_.random_bits);
  }
  if (request_.saturate) id += "/saturate";
  // Without the hash of a user's profile, so that waivers and baselines outlast an edit.
  if (!request_.profile.empty()) id += "/" + request_.profile.substr(0, request_.profile.find(':'));
  return id;
}

}  // namespace exactile
