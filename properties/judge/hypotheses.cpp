#include "properties/judge/hypotheses.hpp"

#include <fmt/core.h>

#include <ranges>

#include "core/profile.hpp"
#include "properties/judge/input_class.hpp"
#include "reference/convert.hpp"
#include "reference/decode.hpp"
#include "reference/round.hpp"

namespace exactile {
namespace {

using reference::Fixed;
using Value = Hypothesis::Value;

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

int smallest_normal(const Format& format) {
  return format.family == Family::hifloat8 ? -15 : format.min_exponent();
}

bool is_on_ladder(const Value& x, const Format& to) {
  return x.binade() <= to.max_exponent() && (to.has_zero || x.binade() >= to.min_exponent());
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
  Hypothesis& add(Cause cause) { return list_.emplace_back(Hypothesis{std::move(cause)}); }

  void add_mode(Cause cause, Rounding rounding) {
    if (rounding == cast_.policy.rounding) return;
    add(std::move(cause)).mode = [=](const Value&, const Cast&) { return rounding; };
    list_.back().is_rounding_mode = true;
  }

  void add_modes() {
    using enum Rounding;
    add_mode({"truncation", "truncates toward zero"}, toward_zero);
    const bool nearest = is_nearest(cast_.policy.rounding);
    add_mode(nearest ? Cause{"ties-away", "rounds ties away from zero"}
                     : Cause{"wrong-mode", "rounds to nearest, ties away"},
             nearest_away);
    add_mode(
        nearest ? Cause{"ties-even", "rounds ties to even"} : Cause{"wrong-mode", "rounds to nearest even"},
        nearest_even);
    add_mode({"wrong-mode", "rounds up"}, up);
    add_mode({"wrong-mode", "rounds down"}, down);
    add_mode({"wrong-mode", "rounds to odd"}, odd);
    add({"wrong-mode", "rounds away from zero"}).mode = [](const Value& x, const Cast&) {
      return x.negative ? down : up;
    };
    if (!nearest) return;
    const auto on_ties = [&](Cause cause, Rounding rule) {
      add(std::move(cause)).mode = [rule](const Value& x, const Cast& cast) {
        if (!is_on_ladder(x, cast.to)) return cast.policy.rounding;
        const auto b = reference::bracket(x, cast.to);
        return b.remainder == Fixed{1} << (b.places - 1) ? rule : cast.policy.rounding;
      };
    };
    on_ties({"ties-away", "rounds ties upward, which for positive inputs is away from zero"}, up);
    on_ties({"ties-toward-zero", "rounds ties toward zero"}, toward_zero);
    on_ties({"ties-odd", "rounds ties to odd"}, odd);
  }

  void add_subnormals() {
    const auto add_flush = [&](const char* behaviour) -> Hypothesis& {
      add({"subnormals-flushed", behaviour}).ignores_zero_sign = true;
      return list_.back();
    };
    if (!cast_.to.is_integer() && cast_.to.has_zero) {
      add_flush("flushes subnormal results to zero").after = [](const Value&, const Format& to, Code result,
                                                                bool) {
        const Value y = reference::decode<Fixed>(to, result);
        const bool is_subnormal =
            y.kind == reference::Kind::finite && !y.is_zero() && y.binade() < smallest_normal(to);
        return is_subnormal && to.has_zero ? reference::code_at(to, y.negative, 0) : result;
      };
      add_flush("flushes whatever is below the smallest normal value to zero").before = [](Value x,
                                                                                           const Format& to) {
        if (x.binade() < smallest_normal(to)) x.significand = 0;
        return x;
      };
    }
    if (cast_.from.is_integer() || !cast_.from.has_zero) return;
    const int normal = smallest_normal(cast_.from);
    add_flush("reads subnormal inputs as zero").before = [=](Value x, const Format&) {
      if (x.binade() < normal) x.significand = 0;
      return x;
    };
    const auto misread = [&](const char* behaviour, Fixed hidden_bit, int shift) {
      add({"subnormals-misread", behaviour}).before = [=](const Value& x, const Format&) {
        return x.binade() < normal ? Value{x.kind, x.negative, x.significand | hidden_bit, x.exponent + shift}
                                   : x;
      };
    };
    misread("reads subnormal inputs with a hidden one", Fixed{1} << cast_.from.mantissa_bits, -1);
    misread("reads subnormal inputs with a hidden one", Fixed{1} << cast_.from.mantissa_bits, 0);
    misread("reads subnormal inputs at half their value", 0, -1);
    misread("reads subnormal inputs at twice their value", 0, 1);
  }

  void add_lost_carry() {
    if (cast_.to.is_integer() || cast_.to.mantissa_bits + (cast_.to.family == Family::hifloat8 ? 1 : 0) == 0)
      return;
    const auto on_carry = [&](const char* behaviour, Code (*instead)(Code below, Code mantissa_mask)) {
      add({"lost-carry", behaviour}).after = [instead](const Value& x, const Format& to, Code result,
                                                       bool went_up) {
        if (!went_up || to.is_integer()) return result;
        const auto rank = static_cast<Code>(reference::bracket(x, to).below);
        if (rank != reference::last_rank_in(to, x.binade()) ||
            rank < std::max<Code>(low_bits(to.mantissa_bits), 1))
          return result;
        const Code below = reference::code_at(to, x.negative, rank);
        const int bits = to.family == Family::hifloat8
                             ? reference::bit_length(reference::decode<Fixed>(to, below).significand) - 1
                             : to.mantissa_bits;
        return instead(below, low_bits(bits));
      };
      list_.back().ignores_zero_sign = true;
    };
    on_carry("loses the carry into the exponent, so the mantissa wraps to zero",
             [](Code below, Code mask) { return below & ~mask; });
    on_carry("does not round up where that would carry into the exponent",
             [](Code below, Code) { return below; });
    on_carry("ORs the carry into the exponent",
             [](Code below, Code mask) { return (below & ~mask) | (mask + 1); });
  }

  int source_precision() const {
    return cast_.from.is_integer() ? cast_.from.bits : cast_.from.mantissa_bits + 1;
  }

  /// Each leaves the first dropped bit alone, since to lose that too is truncation.
  void add_sticky_bits() {
    const auto losing = [&](std::string behaviour, const std::function<Fixed(int places)>& lost) {
      add({"sticky-bits", std::move(behaviour)}).before = [=](Value x, const Format& to) {
        const int places = std::clamp(to.spacing(x.binade()) - x.exponent, 1, 100);
        x.significand &= ~(lost(places) & ((Fixed{1} << (places - 1)) - 1));
        return x;
      };
    };
    for (int seen = 1; seen < source_precision(); ++seen) {
      losing(fmt::format("loses sticky bits, rounding on the first {} of the dropped bits", seen),
             [=](int places) { return (Fixed{1} << std::max(places - seen, 0)) - 1; });
    }
    for (int bit = 0; bit < source_precision(); ++bit) {
      losing(fmt::format("loses sticky bits, ignoring the input's last {}", bit + 1),
             [=](int) { return (Fixed{2} << bit) - 1; });
      if (bit > 0)
        losing(fmt::format("loses a sticky bit, ignoring bit {} of the input", bit),
               [=](int) { return Fixed{1} << bit; });
    }
  }

  void add_double_rounding() {
    for (const char* name : {"float64", "float32", "float16", "bfloat16"}) {
      const Format via = find_format(name);
      if (holds_exactly(cast_.from, via) || via == cast_.to) continue;
      add({"double-rounding", "rounds twice: first to " + via.name}).before = [via](const Value& x,
                                                                                    const Format&) {
        return reference::decode<Fixed>(via, reference::round(x, via, {}).code);
      };
    }
    const int least = cast_.to.is_integer()
                          ? 8
                          : std::max(cast_.to.mantissa_bits + 1, cast_.to.family == Family::hifloat8 ? 4 : 0);
    for (int precision = least; precision < source_precision(); ++precision) {
      for (const Rounding rounding : {Rounding::nearest_even, Rounding::nearest_away}) {
        add({"double-rounding", fmt::format("rounds twice: first to {} significant bits{}", precision,
                                            rounding == Rounding::nearest_away ? " with ties away" : "")})
            .before = [=](const Value& x, const Format&) {
          return rounded_at(x, x.binade() + 1 - precision, rounding);
        };
      }
    }
  }

  void add_narrower_formats() {
    const Format& to = cast_.to;
    if (to.is_integer()) return;
    const Rounding rounding =
        is_nearest(cast_.policy.rounding) ? cast_.policy.rounding : Rounding::nearest_even;
    add({"wrong-format", "keeps one mantissa bit too few"}).before = [=](const Value& x,
                                                                         const Format& format) {
      return rounded_at(x, format.spacing(x.binade()) + 1, rounding);
    };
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
        add({"wrong-format", behaviour}).after = [=](const Value& x, const Format& format, Code result,
                                                     bool) {
          const bool too_large = (result & format.magnitude_mask()) > largest || format.is_nan(result);
          return too_large ? beyond | (x.negative ? format.sign_bit() : 0) : result;
        };
        list_.back().explains_specials = true;
      }
    }
  }

  void add_format(const std::string& behaviour, const Format& from, const Format& to) {
    if (!rounding_applies(from, to, cast_.policy.rounding) || (from == cast_.from && to == cast_.to)) return;
    Cast cast = default_cast(from, to, cast_.policy.overflow == OnOverflow::saturate);
    if (cast_.policy.rounding != Rounding::hybrid || to.family == Family::hifloat8)
      cast.policy.rounding = cast_.policy.rounding;
    cast.policy.random_bits = cast_.policy.random_bits;
    Hypothesis& added = add({"wrong-format", behaviour});
    added.instead = Conversion::of(cast);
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
      add({"double-rounding", fmt::format("rounds twice: through {} as profile {} does",
                                          route.steps().back().from.name, profile.name)})
          .instead = route;
    }
  }

  Cast cast_;
  std::vector<Hypothesis> list_;
};

}  // namespace

bool Hypothesis::combines_with(const Hypothesis& other) const {
  const auto is_route = [](const Hypothesis& h) { return h.instead && h.instead->steps().size() > 1; };
  return cause.name != other.cause.name && !(instead && other.instead) && !(mode && other.mode) &&
         !is_route(*this) && !is_route(other);
}

std::vector<Hypothesis> hypotheses_for(const Conversion& conversion) { return Catalogue(conversion).list(); }

Code predict(const Conversion& conversion, std::initializer_list<const Hypothesis*> faults, Code input,
             std::uint32_t random) {
  const Conversion* used = &conversion;
  for (const Hypothesis* fault : faults) used = fault->instead ? &*fault->instead : used;
  const bool is_a_route = used != &conversion && used->steps().size() > 1;
  Value x = reference::decode<Fixed>(used->from(), input);
  if (is_a_route || x.kind == reference::Kind::nan || x.is_zero())
    return reference::convert(*used, input, random).code;
  const Cast& cast = used->steps().back();
  if (cast.policy.flushes_inputs() &&
      reference::is_subnormal_rank(used->from(), input & used->from().magnitude_mask()))
    x.significand = 0;

  const auto is_damageable = [&] { return x.kind == reference::Kind::finite && !x.is_zero(); };
  // A rounding to another format comes before the loss of sticky bits, and later in the list.
  for (const Hypothesis* fault : faults | std::views::reverse) {
    if (fault->before && is_damageable()) x = fault->before(x, cast.to);
  }
  Policy policy = cast.policy;
  for (const Hypothesis* fault : faults) {
    if (fault->mode && is_damageable()) policy.rounding = fault->mode(x, cast);
  }
  Code result = policy.rounding == Rounding::hybrid && !x.is_zero()
                    ? reference::convert(*used, input).code
                    : reference::round(x, cast.to, policy, {random, policy.random_bits}).code;
  for (const Hypothesis* fault : faults | std::views::reverse) {
    if (!fault->after || !(is_damageable() || fault->explains_specials)) continue;
    const bool went_up = is_damageable() && is_on_ladder(x, cast.to) &&
                         reference::takes_upper(reference::bracket(x, cast.to), x.negative, policy.rounding,
                                                {random, policy.random_bits});
    result = fault->after(x, cast.to, result, went_up);
  }
  return result;
}

}  // namespace exactile
