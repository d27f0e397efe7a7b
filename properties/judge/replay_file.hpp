#pragma once

#include <string>

#include "core/json.hpp"
#include "properties/judge/rig.hpp"

namespace exactile {

constexpr int kReplaySchema = 1;

/// The text of a replay file: its schema, `kind`, the check's `id`, and the fields of `body`.
std::string replay_text(const char* kind, const std::string& id, nlohmann::json body);

nlohmann::json conversion_json(const Conversion& conversion);
Conversion conversion_of(const nlohmann::json& json);

nlohmann::json codes_json(const Format& format, std::span<const Code> codes);
std::vector<Code> codes_of(const Format& format, const nlohmann::json& json);

/// Holds the call's real inputs, so that it replays whatever the stimulus of a later version is.
std::string call_replay(const Conversion& conversion, const SubjectOrigin& origin, const Call& call,
                        const std::string& cause, const Tolerance& tolerance = {});
/// Makes the saved call again. It fails if the fault is still there.
Result replay_call(const nlohmann::json& file);

/// The subject that a replay file names, or else the outputs that it holds.
Subject saved_subject(const Conversion& conversion, const nlohmann::json& file);
Tolerance saved_tolerance(const nlohmann::json& file);

}  // namespace exactile
