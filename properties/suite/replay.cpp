#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/suite/conversion_laws.hpp"
#include "properties/suite/op_checks.hpp"
#include "properties/suite/proof_checks.hpp"
#include "properties/suite/suite.hpp"

namespace exactile {
namespace {

Result replay_json(const std::string& text) {
  const nlohmann::json file = parse_json(text);
  require(file.is_object() && file.contains("schema") && file.contains("kind"), "it is not a replay file");
  require(file["schema"] == kReplaySchema, "it has schema {}, and this version reads schema {}",
          file["schema"].dump(), kReplaySchema);
  const std::string kind = file["kind"];
  if (kind == "call") return replay_call(file);
  if (kind == "law") return replay_law(file);
  if (kind == "op") return replay_op(file);
  require(kind == "proof", "unknown kind of replay '{}'", kind);
  return replay_proof(file);
}

}  // namespace

Result replay_file(const Path& path) {
  const std::string text = read_text(path, kMaxReplayBytes);
  try {
    Result result = replay_json(text);
    for (Finding& finding : result.findings) finding.replay = text;
    return result;
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{}: the replay file is damaged: {}", path.string(), error.what());
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace exactile
