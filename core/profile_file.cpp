#include "core/profile_file.hpp"

#include <map>
#include <mutex>
#include <sstream>

#include "core/definition_file.hpp"
#include "core/embedded.hpp"
#include "core/hash.hpp"
#include "core/own_format.hpp"

namespace exactile {

std::vector<EmbeddedFile> profile_files();

namespace {

constexpr int kProfileSchema = 1;
constexpr int kMaxExtensions = 8;
constexpr std::size_t kMaxStops = 8;
constexpr std::size_t kMaxRules = 256;

/// Replaces the value at `key`, if there is one, with the list of what `check` makes of each item. One item
/// may stand without brackets.
template <class Check>
void check_list(toml::table& table, std::string_view key, Check check) {
  const toml::node* value = table.get(key);
  if (value == nullptr) return;
  toml::array checked;
  if (value->is_array()) {
    for (const toml::node& item : *value->as_array()) checked.push_back(check(item));
  } else {
    checked.push_back(check(*value));
  }
  require(!checked.empty(), "'{}' is empty", key);
  table.insert_or_assign(key, std::move(checked));
}

template <class Enum>
std::string checked_word(const toml::node& value, std::string_view key) {
  return name_of(parse_name<Enum>(text_at(value, key), key));
}

/// A table with the given keys, and with the policy's if `sets_policy`.
toml::table checked_table(const toml::node& item, std::vector<std::string_view> keys, bool sets_policy) {
  require(item.is_table(), "expected a table of keys and values");
  Policy fields;
  if (sets_policy) for_each_policy_field(fields, [&](std::string_view key, auto) { keys.push_back(key); });
  toml::table table = with_known_keys(*item.as_table(), keys);
  for_each_policy_field(fields, [&]<class Enum>(std::string_view key, Enum) {
    if (table.contains(key)) table.insert_or_assign(key, checked_word<Enum>(table.at(key), key));
  });
  for (const char* key : {"if_saturate", "scaled"})
    require(!table.contains(key) || table[key].is_boolean(), "'{}' must be true or false", key);
  return table;
}

class ProfileReader {
 public:
  /// Other files are named relative to `path`.
  ProfileReader(const std::vector<Profile>& built_in, Path path, int depth = 0)
      : built_in_(built_in), path_(std::move(path)), depth_(depth) {}

  Profile read_file() const {
    const std::string text = read_text(path_, kMaxDefinitionBytes);
    return reading("profile " + path_.string(), [&] { return read(text); });
  }

  Profile read(std::string_view text) const {
    toml::table file =
        with_known_keys(parse_definition(text),
                        spellings("schema", "name", "version", "source", "extends", "covers", "rule"));
    require(!file.contains("schema") || file["schema"] == kProfileSchema,
            "this Exactile reads profiles of schema {} only", kProfileSchema);
    int number = 0;
    check_list(file, "covers", [&](const toml::node& item) {
      return reading("covers", [&] { return with_formats(checked_table(item, {"from", "to"}, false)); });
    });
    check_list(file, "rule", [&](const toml::node& item) {
      return reading(fmt::format("rule {}", ++number), [&] { return checked_rule(item); });
    });
    require(file.contains("extends") || file.contains("covers") || file.contains("rule"),
            "it has no 'extends', [[covers]] or [[rule]]");

    Profile::Rules rules =
        file.contains("extends") ? *base(text_at(file.at("extends"), "extends")).rules : Profile::Rules{};
    for (const auto& [key, list] : {std::pair{"covers", &rules.covers}, {"rule", &rules.rules}}) {
      if (toml::array* own = file[key].as_array()) list->insert(list->cend(), own->begin(), own->end());
      require(list->size() <= kMaxRules, "it has more than {} of [[{}]]", kMaxRules, key);
    }
    if (rules.covers.empty()) rules.covers.push_back(toml::table{});  // every pair
    const auto optional_text = [&](const char* key) {
      return file.contains(key) ? text_at(file.at(key), key) : "";
    };
    return {defined_name(file, path_), optional_text("version"), optional_text("source"),
            std::make_shared<Profile::Rules>(std::move(rules))};
  }

 private:
  Profile base(const std::string& name) const {
    if (!is_definition_file(name)) return find_named(built_in_, name, "profile");
    require(depth_ < kMaxExtensions, "'extends' goes round in a circle, or more than {} deep",
            kMaxExtensions);
    return ProfileReader(built_in_, path_.parent_path() / name, depth_ + 1).read_file();
  }

  Format format_at(const toml::node& value, std::string_view key) const {
    const std::string name = text_at(value, key);
    Format format =
        is_definition_file(name) ? read_format_file(path_.parent_path() / name) : find_format(name);
    require(format.scale == 0, "'{}' takes formats without a scale; see 'if_scale'", key);
    return format;
  }

  toml::table with_formats(toml::table table) const {
    for (const char* key : {"from", "to"}) {
      check_list(table, key, [&](const toml::node& item) {
        return same_name(text_at(item, key), "integers") ? "integers" : format_at(item, key).name;
      });
    }
    return table;
  }

  toml::table checked_stop(const toml::node& item) const {
    toml::table stop = checked_table(item, {"format", "scaled", "mantissa_bits", "rounding"}, true);
    require(stop.contains("format"), "a stop in 'via' needs a 'format'");
    const Format format = format_at(stop.at("format"), "format");
    stop.insert_or_assign("format", format.name);
    require(format.family == Family::floating || !(stop.contains("mantissa_bits") || stop.contains("scaled")),
            "{} takes no 'mantissa_bits' or 'scaled'", format.name);
    if (stop.contains("mantissa_bits")) integer_at(stop, "mantissa_bits", 1, format.mantissa_bits);
    if (stop.contains("rounding")) {
      const std::string mode = checked_word<Rounding>(stop.at("rounding"), "rounding");
      require(mode != "stochastic" && mode != "hybrid", "a stop in 'via' cannot round {}", mode);
      stop.insert_or_assign("rounding", mode);
    }
    return stop;
  }

  toml::table checked_rule(const toml::node& item) const {
    toml::table rule = with_formats(checked_table(
        item, {"from", "to", "if_saturate", "if_scale", "modes", "encode_scale", "via", "assumed"}, true));
    check_list(rule, "modes", [](const toml::node& mode) { return checked_word<Rounding>(mode, "modes"); });
    require(!rule.contains("modes") || !rule.contains("if_saturate"),
            "'modes' cannot depend on 'if_saturate'");
    check_list(rule, "via", [&](const toml::node& stop) { return checked_stop(stop); });
    require(!rule.contains("via") || rule["via"].as_array()->size() <= kMaxStops,
            "'via' has more than {} stops", kMaxStops);
    for (const char* key : {"if_scale", "encode_scale"}) {
      if (rule.contains(key)) integer_at(rule, key, kMinQuarterScale, -kMinQuarterScale);
    }
    if (rule.contains("assumed")) text_at(rule.at("assumed"), "assumed");
    return rule;
  }

  const std::vector<Profile>& built_in_;
  Path path_;
  int depth_;
};

/// The users' profiles that this process has read, by a name that ends in the hash of their text.
class OwnProfiles {
 public:
  static OwnProfiles& instance() {
    static OwnProfiles profiles;
    return profiles;
  }

  const Profile& add(Profile profile) {
    for (const Profile& built_in : all_profiles()) {
      require(!same_name(built_in.name, profile.name), "{} is a built-in profile; give yours another 'name'",
              built_in.name);
    }
    toml::table file{{"schema", kProfileSchema},
                     {"name", profile.name},
                     {"version", profile.version},
                     {"source", profile.source},
                     {"covers", profile.rules->covers}};
    if (!profile.rules->rules.empty()) file.insert("rule", profile.rules->rules);
    profile.definition = (std::ostringstream() << file).str();
    profile.name += fmt::format(":{:016x}", hash_text(profile.definition));
    const std::scoped_lock lock(mutex_);
    return by_name_.emplace(profile.name, profile).first->second;
  }

  const Profile* find(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &found->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Profile, std::less<>> by_name_;
};

}  // namespace

const std::vector<Profile>& all_profiles() {
  static const std::vector<Profile> profiles = [] {
    std::vector<Profile> list;
    for (const auto& [name, text] : profile_files())
      list.push_back(ProfileReader(list, fmt::format("{}.toml", name)).read(text));
    return list;
  }();
  return profiles;
}

const Profile& find_profile(std::string_view name) {
  if (is_definition_file(name))
    return OwnProfiles::instance().add(ProfileReader(all_profiles(), name).read_file());
  const Profile* own = OwnProfiles::instance().find(name);
  return own != nullptr ? *own : find_named(all_profiles(), name, "profile");
}

const Profile& define_profile(std::string_view definition) {
  return OwnProfiles::instance().add(
      reading("its profile", [&] { return ProfileReader(all_profiles(), "profile.toml").read(definition); }));
}

}  // namespace exactile
