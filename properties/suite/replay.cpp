#include <nlohmann/json.hpp>

#include "core/results_file.hpp"
#include "properties/judge/frequency_calls.hpp"
#include "properties/judge/isolated.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/ops/op_judge.hpp"
#include "properties/ops/tiler.hpp"
#include "properties/suite/law_checks.hpp"
#include "properties/suite/op_checks.hpp"
#include "properties/suite/proof_checks.hpp"
#include "properties/suite/suite.hpp"

namespace exactile {
namespace {

constexpr double kOwnSeconds = 120;

Result replay_json(const nlohmann::json& file) {
  const std::string kind = file["kind"];
  if (kind == "call") return replay_call(file);
  if (kind == "frequency") return replay_frequency(file);
  if (kind == "op-call") return replay_op_call(file);
  if (kind == "tiler") return replay_tiler(file);
  if (kind == "law") return replay_law(file);
  if (kind == "op") return replay_op(file);
  require(kind == "proof", "unknown kind of replay '{}'", kind);
  return replay_proof(file);
}

}  // namespace

Result replay_file(const Path& path, const std::optional<Program>& subject) {
  const std::string text = read_text(path, kMaxReplayBytes);
  return reading_json(path.string(), [&] {
    nlohmann::json file = parse_json(text);
    require_schema(file, kReplaySchema, "replay file");
    require(file.contains("kind"), "it is not a replay file");
    if (subject) {
      require(file.contains("subject"), "it is about Exactile's own code, and takes no other subject");
      for (const char* key : {"library", "symbol", "command"})
        file["subject"].is_object() ? void(file["subject"].erase(key)) : void();
      file["subject"].update(subject->origin());
    }
    // A saved crash or hang may be in our own code. A program of the user's has its own limit within this
    // one.
    const nlohmann::json origin = file.value("subject", nlohmann::json::object());
    const double timeout = kOwnSeconds + (origin.contains("timeout") ? 100 * Program::of(origin).timeout : 0);
    Result result = run_isolated(file.value("id", "replay"), [&] { return replay_json(file); }, timeout);
    for (Finding& finding : result.findings) finding.replay = subject ? json_text(file) : text;
    return result;
  });
}

}  // namespace exactile
