#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/conversion.hpp"

namespace exactile {

/// A named set of policies that follows one outside library or device; see core/profiles/.
struct Profile {
  struct Rules;
  struct Resolved {
    std::vector<Cast> steps;
    std::vector<std::string> assumptions;
  };

  std::string name;
  std::string version;
  std::string source;
  std::shared_ptr<const Rules> rules;
  /// For a user's own profile, TOML that defines it with no other file; empty for a built-in one.
  std::string definition;

  bool covers(const Format& from, const Format& to) const;
  /// The modes that the profile offers for a pair it covers, the default first.
  std::vector<Rounding> modes(const Format& from, const Format& to) const;
  /// Throws an InputError if the request asks for something that the profile does not do.
  Resolved resolve(const ConversionRequest& request) const;
};

const std::vector<Profile>& all_profiles();
/// A built-in profile, or a .toml file. That of a file is named `NAME:HASH`, which finds it again in this
/// process.
const Profile& find_profile(std::string_view name);
/// The profile that has this `definition`.
const Profile& define_profile(std::string_view definition);

}  // namespace exactile
