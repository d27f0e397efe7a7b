#include <nlohmann/json.hpp>

#include "properties/judge/judge.hpp"
#include "properties/ops/op_judge.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/suite/conversion_laws.hpp"
#include "properties/suite/op_checks.hpp"
#include "properties/suite/proof_checks.hpp"
#include "properties/suite/suite.hpp"

namespace exactile {
namespace {

Result replay_json(const nlohmann::json& file) {
  const std::string kind = file["kind"];
  if (kind == "call") return replay_call(file);
  if (kind == "frequency") return replay_frequency(file);
  if (kind == "op-call") return replay_op_call(file);
  if (kind == "law") return replay_law(file);
  if (kind == "op") return replay_op(file);
  require(kind == "proof", "unknown kind of replay '{}'", kind);
  return replay_proof(file);
}

}  // namespace

Result replay_file(const Path& path, const std::optional<Program>& subject) {
  const std::string text = read_text(path, kMaxReplayBytes);
  return reading(path.string(), [&] {
    nlohmann::json file = parse_json(text);
    require_schema(file, kReplaySchema, "replay file");
    require(file.contains("kind"), "it is not a replay file");
    if (subject) {
      require(file.contains("subject"), "it is about Exactile's own code, and takes no other subject");
      for (const char* key : {"library", "symbol", "command"}) file["subject"].is_object() ? void(file["subject"].erase(key)) : void();
      file["subject"].update(subject->origin());
    }
    Result result = replay_json(file);
    for (Finding& finding : result.findings) finding.replay = subject ? json_text(file) : text;
    return result;
  });
}

}  // namespace exactile
