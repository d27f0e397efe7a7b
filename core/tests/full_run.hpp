#pragma once

#include "core/result.hpp"

namespace exactile {

/// A run in which every member of every record is set, with `text` wherever a user can put some.
inline Run full_run(const std::string& text) {
  const Finding finding{.cause = text,
                        .message = text,
                        .count = 7,
                        .ranges = {{text, text}},
                        .witness = {{"z", text}, {text, text}},
                        .replay = "replay of " + text,
                        .codes = WitnessCodes{"float64",
                                              "bfloat16",
                                              0xBFF0'3000'0000'0001,
                                              0xBF82,
                                              0xBF81,
                                              0xBF81,
                                              0xBF82,
                                              {{"input", "-1.0117187500000002..."},
                                               {"inner", "-1.0078125"},
                                               {"outer", "-1.015625"},
                                               {"expected", text},
                                               {"actual", text}}},
                        .binades = {{true, -3, 5}, {false, 2, 2}},
                        .lanes = {0, 7},
                        .waiver = text};
  const SimulationRecord simulation{
      text, text, 4, 1024, 90.5, {text, "V"}, {{3, {80, 10.5}}}, {{text, 512}}, {{1, text, 80, 10.5}}, 90.5};
  const Result result{.id = text,
                      .status = Status::fail,
                      .subject = text,
                      .description = text,
                      .evidence = {EvidenceKind::exhaustive, 9, 2, ~std::uint64_t{0}, {text}, text, {text}},
                      .findings = {finding},
                      .details = {{text, text}},
                      .seconds = 1.25,
                      .campaign = CampaignRecord{3, {{0.5, 10, 4}, {2, 90, 6}}, {text}},
                      .seeded_fault = SeededFaultRecord{text, text, text, 11, true},
                      .simulations = {simulation},
                      .source = text};
  return {.label = text,
          .meta = {{text, text}},
          .environment = {{"command", text}},
          .results = {result},
          .input_hashes = {{text, text}},
          .waivers = {{text, text, text, text, WaiverState::used, 7}},
          .shard = {1, 3},
          .job = text};
}

}  // namespace exactile
