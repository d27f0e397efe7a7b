#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/policy.hpp"

namespace exactile {

/// A conversion as a user names it.
struct ConversionRequest {
  Format from;
  Format to;
  std::optional<Rounding> rounding;
  bool saturate = false;
  std::string profile;
  int random_bits = kDefaultRandomBits;
};

/// A request resolved to the casts that define it: one, unless the profile goes through other formats.
class Conversion {
 public:
  /// Throws an InputError if the mode or the profile does not apply to the pair.
  explicit Conversion(ConversionRequest request);
  /// A conversion with a policy of the caller's own.
  static Conversion of(const Cast& cast);

  const ConversionRequest& request() const { return request_; }
  const std::vector<Cast>& steps() const { return steps_; }
  const Format& from() const { return request_.from; }
  const Format& to() const { return request_.to; }
  const Policy& policy() const { return steps_.back().policy; }
  /// What the profile takes on trust for this pair.
  const std::vector<std::string>& assumptions() const { return assumptions_; }

  bool needs_random_bits() const { return policy().rounding == Rounding::stochastic; }
  /// Whether a larger magnitude never gives a smaller one, so that outputs come in long runs.
  bool is_monotone() const;

  /// `convert/FROM/TO/MODE[/saturate][/PROFILE]`
  std::string id() const;

 private:
  ConversionRequest request_;
  std::vector<Cast> steps_;
  std::vector<std::string> assumptions_;
};

/// Hybrid rounding is defined only to HiFloat8 from three formats; an exact conversion accepts any mode.
bool rounding_applies(const Format& from, const Format& to, Rounding rounding);

}  // namespace exactile
