#include "core/results_file.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/numbers.hpp"
#include "core/results_fields.hpp"

namespace exactile {
namespace {

/// An ordered object copies its members, nested ones and all, each time that it grows.
template <class Key, class Value, class... Rest>
struct RoomyObject : nlohmann::ordered_map<Key, Value, Rest...> {
  using nlohmann::ordered_map<Key, Value, Rest...>::ordered_map;
  RoomyObject() { this->reserve(8); }
};

using Json = nlohmann::basic_json<RoomyObject>;
using results_file::members;
using Texts = std::map<std::string, std::string>;
using Witness = std::vector<WitnessField>;

constexpr std::size_t kMaxMembers = 10'000;  // an ordered object finds a member by search

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <class Value>
Json written(const Value& value);

struct Writer {
  Json json = Json::object();

  void required(const char* key, const auto& value) { json[key] = written(value); }
  void always(const char* key, const auto& value) { required(key, value); }
  template <class Value>
  void optional(const char* key, const Value& value) {
    if constexpr (Optional<Value>) {
      if (value) required(key, *value);
    } else if constexpr (std::ranges::range<Value>) {
      if (!value.empty()) required(key, value);
    } else {
      if (value != Value{}) required(key, value);
    }
  }
  // Many JSON readers keep only 53 bits of a number.
  void hex(const char* key, Code code) { json[key] = fmt::format("{:#x}", code); }
  void seconds(const char* key, double time) { optional(key, std::round(time * 1e4) / 1e4); }
  void replay(const char* key, const Finding& finding) { optional(key, replay_path(finding)); }
};

template <class Value>
Json written(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return name_of(value);
  } else if constexpr (std::is_constructible_v<Json, Value>) {
    return Json(value);
  } else if constexpr (std::same_as<Value, Witness>) {
    Json object = Json::object();
    for (const auto& [name, text] : value) object[name] = text;
    return object;
  } else if constexpr (List<Value>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(written(item));
    return list;
  } else {
    Writer writer;
    members(value, writer);
    return std::move(writer.json);
  }
}

// Labels and file names are the user's, and need not be UTF-8.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// A value of the file with its place, so that a complaint can name it.
class Reader {
 public:
  explicit Reader(const Json& json, const Reader* parent = nullptr, std::string_view key = {},
                  std::size_t index = 0)
      : json_(json), parent_(parent), key_(key), index_(index) {}

  void required(const char* key, auto& value) const {
    if (!json_.contains(key)) throw InputError("{} has no \"{}\"", place(), key);
    always(key, value);
  }
  void always(const char* key, auto& value) const {
    if (const auto member = json_.find(key); member != json_.end()) Reader(*member, this, key).read(value);
  }
  void optional(const char* key, auto& value) const { always(key, value); }
  void seconds(const char* key, double& time) const { always(key, time); }

  void hex(const char* key, Code& code) const {
    std::string text;
    required(key, text);
    const std::optional<Code> parsed = parse_hex(text);
    Reader(json_, this, key).expect(parsed.has_value(), "a code in 0x hex");
    code = parsed.value_or(0);
  }
  void replay(const char* key, Finding& finding) const {
    always(key, finding.replay_file);
    const Path path = finding.replay_file;
    Reader(json_, this, key)
        .expect(path.is_relative() && std::count(path.begin(), path.end(), "..") == 0,
                "a path inside the folder");
  }

  template <class Value>
  void read(Value& value) const {
    if constexpr (std::is_enum_v<Value>) {
      expect(json_.is_string(), "text");
      const auto names = names_of(value);
      const std::string& name = json_.get_ref<const std::string&>();
      // `place` is too slow to build for every status.
      const bool is_known = std::ranges::count(names, name) != 0;
      value = parse_name<Value>(name.substr(0, 40), is_known ? "" : place());
    } else if constexpr (std::is_arithmetic_v<Value> || std::same_as<Value, std::string>) {
      expect_type_of(value);
      json_.get_to(value);
    } else if constexpr (Optional<Value>) {
      read(value.emplace());
    } else if constexpr (std::same_as<Value, Texts> || std::same_as<Value, Witness>) {
      expect(json_.is_object(), "an object");
      for (const auto& [name, member] : json_.get_ref<const Json::object_t&>()) {
        std::string text;
        Reader(member, this, name).read(text);
        value.insert(value.end(), {name, std::move(text)});
      }
    } else if constexpr (List<Value>) {
      expect(json_.is_array(), "a list");
      value.resize(json_.size());
      for (std::size_t i = 0; i < value.size(); ++i) Reader(json_[i], this, {}, i).read(value[i]);
    } else {
      expect(json_.is_object(), "an object");
      members(value, *this);
    }
  }

 private:
  void expect_type_of(const std::string&) const { expect(json_.is_string(), "text"); }
  void expect_type_of(bool) const { expect(json_.is_boolean(), "true or false"); }
  void expect_type_of(double) const { expect(json_.is_number() && json_ >= 0.0, "a number from 0 up"); }
  void expect_type_of(std::uint64_t) const { expect(json_.is_number_unsigned(), "a whole number from 0 up"); }
  void expect_type_of(std::signed_integral auto) const {
    expect(json_.is_number_integer() && std::abs(json_.get<double>()) < 0x1p31, "a whole number under 2^31");
  }
  void expect(bool holds, const char* wanted) const {
    if (!holds) throw InputError("{} must be {}", place(), wanted);
  }

  std::string place() const {
    if (parent_ == nullptr) return "the top level";
    if (parent_->json_.is_array()) return fmt::format("{}[{}]", parent_->place(), index_);
    return fmt::format("{}{:.40}", parent_->parent_ == nullptr ? "" : parent_->place() + ".", key_);
  }

  const Json& json_;
  const Reader* parent_;
  std::string_view key_;
  std::size_t index_;
};

Json parse_document(std::string_view text) {
  require(!text.empty(), "it is empty");
  require(text.substr(0, 4).find('\0') == std::string_view::npos, "it is UTF-16 or binary; save it as UTF-8");
  require_json_within_limits(text, kMaxMembers);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw InputError("it is not valid JSON:{:.200}", what.substr(what.find(']') + 1));
  }
}

void read_replay(const Path& folder, Finding& finding) {
  if (finding.replay_file.empty()) return;
  const Path path = std::filesystem::weakly_canonical(folder / finding.replay_file);
  require(*path.lexically_relative(folder).begin() != "..", "the replay file {} links out of the folder",
          finding.replay_file);
  if (std::filesystem::exists(path)) finding.replay = read_text(path, kMaxReplayBytes);
}

}  // namespace

std::string results_json(const Run& run) {
  Writer writer{{{"schema", kResultsSchema}, {"verdict", name_of(verdict_of(run.results))}}};
  members(run, writer);
  std::string text = dump(writer.json);
  // One result a line keeps the file small and its diffs readable.
  text.back() = ',';
  text += "\"results\":[";
  for (const Result& result : run.results) {
    text += &result == run.results.data() ? "\n" : ",\n";
    text += dump(written(result));
  }
  return text + "\n]}\n";
}

Run parse_results(std::string_view text) {
  const Json json = parse_document(text);
  const Reader file(json);
  std::uint64_t schema = 0;
  file.required("schema", schema);
  require(schema <= kResultsSchema,
          "it has schema {}, and this Exactile reads up to {}; use a newer Exactile", schema, kResultsSchema);
  require(schema > 0, "there is no schema 0");
  Run run;
  file.read(run);
  file.required("results", run.results);
  require(run.shard.index >= 0 && run.shard.index < run.shard.count, "there is no shard {} of {}",
          run.shard.index, run.shard.count);
  return run;
}

Run read_results(const Path& folder) {
  const Path path = folder / "results.json";
  require(!std::filesystem::is_regular_file(folder), "{} is a file; give the folder that holds results.json",
          folder.string());
  const std::string text = read_text(path, kMaxResultsBytes);
  return reading_json(path.string(), [&] {
    Run run = parse_results(text);
    const Path root = std::filesystem::canonical(folder);
    for (Result& result : run.results) {
      for (Finding& finding : result.findings) read_replay(root, finding);
    }
    return run;
  });
}

std::string replay_path(const Finding& finding) {
  if (finding.replay.empty()) return finding.replay_file;
  return fmt::format("failures/{:016x}.json", hash_text(finding.replay));
}

}  // namespace exactile
