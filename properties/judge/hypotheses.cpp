#include "properties/judge/hypotheses.hpp"

#include <fmt/core.h>

#include "core/profile.hpp"
#include "reference/convert.hpp"
#include "reference/decode.hpp"
#include "reference/round.hpp"

namespace exactile {
namespace {

using reference::Fixed;
using Value = reference::Exact<Fixed>;

/// Damage done to a finite, non-zero value before the rounding proper.
using Stage = std::function<Value(Value)>;
/// The mode that is really used for a value.
using ModeFor = std::function<Rounding(const Value&)>;

/// Rounds to a multiple of 2^weight.
Value rounded_at(Value x, int weight, Rounding rounding) {
  const int places = std::min(weight - x.exponent, 127);
  if (places <= 0) return x;
  const reference::Bracket<Fixed> b{x.significand >> places, x.significand & ((Fixed{1} << places) - 1),
                                    places};
  x.significand = b.below + (reference::takes_upper(b, x.negative, rounding, {}) ? 1 : 0);
  x.exponent = weight;
  return x;
}

bool is_nearest(Rounding rounding) {
  return rounding == Rounding::nearest_even || rounding == Rounding::nearest_away;
}

class Catalogue {
 public:
  explicit Catalogue(const Conversion& conversion)
      : cast_{conversion.from(), conversion.to(), conversion.policy()} {}

  std::vector<Hypothesis> list() && {
    add_subnormals();
    add_modes();
    if (cast_.policy.rounding != Rounding::hybrid) {
      add_lost_carry();
      add_sticky_bits();
      add_double_rounding();
      add_narrower_formats();
    }
    add_other_formats();
    add_known_routes();
    return std::move(list_);
  }

 private:
  Hypothesis& add(Cause cause, Stage stage, ModeFor mode = {}) {
    const auto predict = [cast = cast_, stage = std::move(stage), mode = std::move(mode)](
                             Code input, std::uint32_t random) {
      Value x = reference::decode<Fixed>(cast.from, input);
      if (x.kind != reference::Kind::finite || x.is_zero()) return reference::convert(cast, input).code;
      Policy policy = cast.policy;
      if (mode) policy.rounding = mode(x);
      const Value damaged = stage ? stage(x) : x;
      if (policy.rounding == Rounding::hybrid && !damaged.is_zero())
        return reference::convert(cast, input).code;
      return reference::round(damaged, cast.to, policy, {random, policy.random_bits}).code;
    };
    return list_.emplace_back(Hypothesis{std::move(cause), predict});
  }

  void add_mode(Cause cause, Rounding rounding) {
    if (rounding != cast_.policy.rounding)
      add(std::move(cause), {}, [=](const Value&) { return rounding; }).is_rounding_mode = true;
  }

  void add_modes() {
    using enum Rounding;
    add_mode({"truncation", "truncates: it rounds toward zero"}, toward_zero);
    const bool nearest = is_nearest(cast_.policy.rounding);
    ties_away_ = cast_.policy.rounding == nearest_even ? static_cast<int>(list_.size()) : -1;
    add_mode(nearest ? Cause{"ties-away", "rounds ties away from zero"}
                     : Cause{"wrong-mode", "rounds to nearest, ties away"},
             nearest_away);
    add_mode(
        nearest ? Cause{"ties-even", "rounds ties to even"} : Cause{"wrong-mode", "rounds to nearest even"},
        nearest_even);
    add_mode({"wrong-mode", "rounds up"}, up);
    add_mode({"wrong-mode", "rounds down"}, down);
    add_mode({"wrong-mode", "rounds to odd"}, odd);
    add({"wrong-mode", "rounds away from zero"}, {}, [](const Value& x) { return x.negative ? down : up; });
    if (!nearest) return;
    const auto on_ties = [&](Cause cause, Rounding rule) {
      add(std::move(cause), {}, [cast = cast_, rule](const Value& x) {
        if (x.binade() > cast.to.max_exponent() || (!cast.to.has_zero && x.binade() < cast.to.min_exponent()))
          return cast.policy.rounding;
        const auto b = reference::bracket(x, cast.to);
        return b.remainder == Fixed{1} << (b.places - 1) ? rule : cast.policy.rounding;
      });
    };
    on_ties({"ties-away", "rounds ties upward, which for positive inputs is away from zero"}, up);
    on_ties({"ties-toward-zero", "rounds ties toward zero"}, toward_zero);
    on_ties({"ties-odd", "rounds ties to odd"}, odd);
  }

  void add_subnormals() {
    const auto zero_below = [&](const char* behaviour, int exponent) {
      add({"subnormals-flushed", behaviour}, [=](Value x) {
        if (x.binade() < exponent) x.significand = 0;
        return x;
      }).ignores_zero_sign = true;
    };
    const auto smallest_normal = [](const Format& f) {
      return f.family == Family::hifloat8 ? -15 : f.min_exponent();
    };
    if (!cast_.to.is_integer() && cast_.to.has_zero) {
      Cast flushing = cast_;
      flushing.policy.subnormals = Subnormals::flush_outputs;
      add_cast({"subnormals-flushed", "flushes subnormal results to zero"}, flushing).ignores_zero_sign =
          true;
      zero_below("flushes whatever is below the smallest normal value to zero", smallest_normal(cast_.to));
    }
    if (cast_.from.is_integer() || !cast_.from.has_zero) return;
    const int normal = smallest_normal(cast_.from);
    zero_below("reads subnormal inputs as zero", normal);
    const auto misread = [&](const char* behaviour, Fixed hidden_bit, int shift) {
      add({"subnormals-misread", behaviour}, [=](Value x) {
        return x.binade() < normal ? Value{x.kind, x.negative, x.significand | hidden_bit, x.exponent + shift}
                                   : x;
      });
    };
    misread("reads subnormal inputs with a hidden one", Fixed{1} << cast_.from.mantissa_bits, -1);
    misread("reads subnormal inputs with a hidden one", Fixed{1} << cast_.from.mantissa_bits, 0);
    misread("reads subnormal inputs at half their value", 0, -1);
    misread("reads subnormal inputs at twice their value", 0, 1);
  }

  void add_lost_carry() {
    if (cast_.to.is_integer() || cast_.to.mantissa_bits + (cast_.to.family == Family::hifloat8 ? 1 : 0) == 0)
      return;
    const auto on_carry = [&](const char* behaviour, const std::function<Code(Code below)>& result) {
      list_.push_back(
          {{"lost-carry", behaviour}, [cast = cast_, result](Code input, std::uint32_t random) {
             const Value x = reference::decode<Fixed>(cast.from, input);
             const Code right = reference::convert(cast, input, random).code;
             if (x.kind != reference::Kind::finite || x.is_zero() || x.binade() > cast.to.max_exponent())
               return right;
             const auto b = reference::bracket(x, cast.to);
             const bool carries =
                 static_cast<Code>(b.below) == reference::last_rank_in(cast.to, x.binade()) &&
                 b.below >= std::max<Code>(low_bits(cast.to.mantissa_bits), 1) &&
                 reference::takes_upper(b, x.negative, cast.policy.rounding,
                                        {random, cast.policy.random_bits});
             return carries ? result(reference::code_at(cast.to, x.negative, static_cast<Code>(b.below)))
                            : right;
           }});
      list_.back().ignores_zero_sign = true;
    };
    const Format to = cast_.to;
    const auto mantissa_mask = [to](Code code) {
      return low_bits(to.family == Family::hifloat8 ? bit_length(reference::decode<Fixed>(to, code)) - 1
                                                    : to.mantissa_bits);
    };
    on_carry("loses the carry into the exponent, so the mantissa wraps to zero",
             [=](Code below) { return below & ~mantissa_mask(below); });
    on_carry("does not round up where that would carry into the exponent", [](Code below) { return below; });
    on_carry("ORs the carry into the exponent",
             [=](Code below) { return (below & ~mantissa_mask(below)) | (mantissa_mask(below) + 1); });
  }

  static int bit_length(const Value& x) { return reference::bit_length(x.significand); }
  int source_precision() const {
    return cast_.from.is_integer() ? cast_.from.bits : cast_.from.mantissa_bits + 1;
  }

  /// Each leaves the first dropped bit alone, since to lose that too is truncation.
  void add_sticky_bits() {
    const Format to = cast_.to;
    const auto losing = [&](std::string behaviour, const std::function<Fixed(int places)>& lost) {
      add({"sticky-bits", std::move(behaviour)}, [=](Value x) {
        const int places = std::clamp(to.spacing(x.binade()) - x.exponent, 1, 100);
        x.significand &= ~(lost(places) & ((Fixed{1} << (places - 1)) - 1));
        return x;
      });
    };
    for (int seen = 1; seen < source_precision(); ++seen) {
      losing(fmt::format("loses sticky bits: it rounds on the first {} of the dropped bits", seen),
             [=](int places) { return (Fixed{1} << std::max(places - seen, 0)) - 1; });
    }
    for (int bit = 0; bit < source_precision(); ++bit) {
      losing(fmt::format("loses sticky bits: it ignores the input's last {}", bit + 1),
             [=](int) { return (Fixed{2} << bit) - 1; });
      if (bit > 0)
        losing(fmt::format("loses a sticky bit: it ignores bit {} of the input", bit),
               [=](int) { return Fixed{1} << bit; });
    }
  }

  void add_rounding_twice(const std::string& first, const Stage& stage) {
    add({"double-rounding", "rounds twice: first to " + first}, stage);
    if (ties_away_ < 0) return;
    add({"double-rounding", "rounds twice: first to " + first}, stage, [](const Value&) {
      return Rounding::nearest_away;
    }).simpler = ties_away_;
  }

  void add_double_rounding() {
    for (const char* name : {"float64", "float32", "float16", "bfloat16"}) {
      const Format via = find_format(name);
      if (holds_exactly(cast_.from, via) || via == cast_.to) continue;
      add_rounding_twice(name, [via](const Value& x) {
        return reference::decode<Fixed>(via, reference::round(x, via, {}).code);
      });
    }
    const int least = cast_.to.is_integer()
                          ? 8
                          : std::max(cast_.to.mantissa_bits + 1, cast_.to.family == Family::hifloat8 ? 4 : 0);
    for (int precision = least; precision < source_precision(); ++precision) {
      add_rounding_twice(fmt::format("{} significant bits", precision), [=](const Value& x) {
        return rounded_at(x, x.binade() + 1 - precision, Rounding::nearest_even);
      });
    }
  }

  void add_narrower_formats() {
    if (cast_.to.is_integer()) return;
    const Format to = cast_.to;
    const Rounding rounding =
        is_nearest(cast_.policy.rounding) ? cast_.policy.rounding : Rounding::nearest_even;
    add({"wrong-format", "keeps one mantissa bit too few"},
        [=](const Value& x) { return rounded_at(x, to.spacing(x.binade()) + 1, rounding); });
    for (const Format& sibling : all_formats()) {
      if (sibling.bits != to.bits || sibling.mantissa_bits != to.mantissa_bits ||
          sibling.family != to.family || sibling.is_quarter)
        continue;
      const Value limit = reference::decode<Fixed>(sibling, sibling.largest_code());
      const Code largest = reference::round(limit, to, default_cast(sibling, to, true).policy).code;
      if (largest >= to.largest_code()) continue;
      const std::string behaviour =
          fmt::format("has the largest value of {}, {}", sibling.name, reference::decimal(to, largest));
      for (const Code beyond : {largest, to.has_nan() ? to.nan_code() : largest,
                                to.has_infinity() ? to.infinity_code() : largest}) {
        list_.push_back({{"wrong-format", behaviour},
                         [cast = cast_, largest, beyond](Code input, std::uint32_t random) {
                           const Code right = reference::convert(cast, input, random).code;
                           const bool too_large =
                               (right & cast.to.magnitude_mask()) > largest && !cast.from.is_nan(input);
                           return too_large ? beyond | (right & cast.to.sign_bit()) : right;
                         },
                         true});
      }
    }
  }

  Hypothesis& add_cast(Cause cause, const Cast& cast) {
    return list_.emplace_back(Hypothesis{std::move(cause), [cast](Code input, std::uint32_t random) {
                                           return reference::convert(cast, input, random).code;
                                         }});
  }

  void add_format(const std::string& behaviour, const Format& from, const Format& to) {
    if (!rounding_applies(from, to, cast_.policy.rounding) || (from == cast_.from && to == cast_.to)) return;
    Cast cast = default_cast(from, to, cast_.policy.overflow == OnOverflow::saturate);
    if (cast_.policy.rounding != Rounding::hybrid || to.family == Family::hifloat8)
      cast.policy.rounding = cast_.policy.rounding;
    cast.policy.random_bits = cast_.policy.random_bits;
    Hypothesis& added = add_cast({"wrong-format", behaviour}, cast);
    added.explains_specials = true;
    added.must_hold_everywhere = true;
  }

  void add_other_formats() {
    const auto& [from, to, policy] = cast_;
    for (const Format& other : all_formats()) {
      if (other.is_quarter) continue;
      if (other.bytes() == to.bytes()) add_format("writes " + other.name, from, other);
      if (other.bytes() == from.bytes()) add_format("reads the input as " + other.name, other, to);
    }
    for (const bool is_target : {true, false}) {
      const Format& format = is_target ? to : from;
      if (format.family != Family::floating) continue;
      const auto add_scale = [&](const std::string& behaviour, int scale) {
        add_format(behaviour, is_target ? from : from.scaled(scale), is_target ? to.scaled(scale) : to);
      };
      if (format.scale != 0) {
        add_scale("takes the scale with the wrong sign", -format.scale);
        add_scale("ignores the scale", 0);
        add_scale("does not sign-extend the scale", format.scale & 0x3F);
      }
      for (const int shift : {-1, 1, -2, 2, -3, 3, -4, 4}) {
        add_scale(fmt::format("uses exponent bias {} for {}, not {}", format.bias - shift, format.name,
                              format.bias),
                  format.scale + shift);
      }
    }
  }

  void add_known_routes() {
    for (const Profile& profile : all_profiles()) {
      if (!profile.covers(cast_.from, cast_.to)) continue;
      const Conversion route({.from = cast_.from, .to = cast_.to, .profile = profile.name});
      if (route.steps().size() == 1) continue;
      const std::string via = route.steps().back().from.name;
      list_.push_back({{"double-rounding", fmt::format("rounds twice: it goes through {}, as profile {} does",
                                                       via, profile.name)},
                       [route](Code input, std::uint32_t) { return reference::convert(route, input).code; }});
    }
  }

  Cast cast_;
  std::vector<Hypothesis> list_;
  int ties_away_ = -1;
};

}  // namespace

std::vector<Hypothesis> hypotheses_for(const Conversion& conversion) { return Catalogue(conversion).list(); }

}  // namespace exactile
