#include "core/profile.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/profile_file.hpp"

namespace exactile {
namespace {

template <class Visit>
void for_each_in(const toml::table& table, std::string_view key, Visit visit) {
  if (const toml::array* items = table[key].as_array()) std::for_each(items->begin(), items->end(), visit);
}

std::string text_of(const toml::node& node) { return node.value_or(std::string()); }

bool lists_format(const toml::table& rule, std::string_view key, const Format& format) {
  bool listed = !rule.contains(key);
  for_each_in(rule, key, [&](const toml::node& item) {
    const std::string name = text_of(item);
    listed = listed || name == format.name || (name == "integers" && format.is_integer());
  });
  return listed;
}

bool matches(const toml::table& rule, const Format& from, const Format& to, bool saturate) {
  return lists_format(rule, "from", from) && lists_format(rule, "to", to) &&
         rule["if_saturate"].value_or(saturate) == saturate &&
         rule["if_scale"].value_or(to.scale) == to.scale;
}

void read_policy(const toml::table& rule, Policy& policy) {
  const auto read_field = [&]<class Enum>(std::string_view key, Enum& field) {
    if (const toml::node* value = rule.get(key)) field = parse_name<Enum>(text_of(*value), key);
  };
  read_field("rounding", policy.rounding);
  for_each_policy_field(policy, read_field);
  policy.nan_bits_judged = policy.nan_bits_judged || rule.contains("nan_bits");
}

/// The format of one stop on a route. A `scaled` stop holds values already divided by 2^scale.
Format read_stop(const toml::table& stop, int scale) {
  Format format = find_format(stop["format"].value_or(std::string()));
  if (const auto mantissa_bits = stop["mantissa_bits"].value<int>()) {
    format.name += fmt::format("_m{}", *mantissa_bits);
    format.bits += *mantissa_bits - format.mantissa_bits;
    format.mantissa_bits = *mantissa_bits;
  }
  return format.scaled(stop["scaled"].value_or(false) ? scale : 0);
}

}  // namespace

bool Profile::covers(const Format& from, const Format& to) const {
  return std::any_of(rules->covers.begin(), rules->covers.end(),
                     [&](const toml::node& pairs) { return matches(*pairs.as_table(), from, to, false); });
}

std::vector<Rounding> Profile::modes(const Format& from, const Format& to) const {
  std::vector<Rounding> offered = {default_rounding(to)};
  for (const toml::node& item : rules->rules) {
    const toml::table& rule = *item.as_table();
    if (!rule.contains("modes") || !matches(rule, from, to, false)) continue;
    offered.clear();
    for_each_in(rule, "modes", [&](const toml::node& mode) {
      offered.push_back(parse_name<Rounding>(text_of(mode), "mode"));
    });
  }
  return offered;
}

Profile::Resolved Profile::resolve(const ConversionRequest& request) const {
  const Format& from = request.from;
  require(covers(from, request.to), "profile {} has no conversion from {} to {}", name, from.name,
          request.to.name);

  Resolved resolved;
  Cast last = default_cast(from, request.to, request.saturate);
  const toml::table* route = nullptr;
  for (const toml::node& item : rules->rules) {
    const toml::table& rule = *item.as_table();
    if (!matches(rule, from, request.to, request.saturate)) continue;
    read_policy(rule, last.policy);
    last.to.scale = rule["encode_scale"].value_or(last.to.scale);
    if (rule.contains("via")) route = &rule;
    if (const toml::node* assumed = rule.get("assumed")) resolved.assumptions.push_back(text_of(*assumed));
  }
  require(!request.saturate || last.policy.overflow == OnOverflow::saturate,
          "profile {} does not saturate from {} to {}", name, from.name, request.to.name);

  const std::vector<Rounding> offered = modes(from, request.to);
  last.policy.rounding = request.rounding.value_or(offered.front());
  require(std::ranges::count(offered, last.policy.rounding) != 0 || holds_exactly(from, request.to),
          "profile {} does not round {} from {} to {}; its default is {}", name,
          name_of(last.policy.rounding), from.name, request.to.name, name_of(offered.front()));

  if (route != nullptr) {
    for_each_in(*route, "via", [&](const toml::node& stop) {
      Cast step = default_cast(last.from, read_stop(*stop.as_table(), request.to.scale));
      read_policy(*stop.as_table(), step.policy);
      last.from = step.to;
      resolved.steps.push_back(step);
    });
  }
  resolved.steps.push_back(last);
  for (const Cast& step : resolved.steps) {
    require(step.policy.overflow != OnOverflow::wrap || (step.from.is_integer() && step.to.is_integer()),
            "profile {} wraps from {} to {}, but only integers can wrap", name, step.from.name, step.to.name);
    require(step.to.scale == 0 || step.to.family == Family::floating, "profile {} gives {} a scale", name,
            step.to.name);
  }
  return resolved;
}

}  // namespace exactile
