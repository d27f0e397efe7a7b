#pragma once

#include "properties/judge/sweep.hpp"

namespace exactile {

struct JudgeOptions {
  std::uint64_t seed = 1;
  bool exhaustive = false;  // also sweep all 2^32 inputs of a 32-bit source
  Progress progress;
};

/// Holds each subject to the reference on one stimulus, and names the cause of every departure.
Result judge(const Conversion& conversion, const std::vector<Subject>& subjects,
             const JudgeOptions& options = {});

/// Judges a subject by its run table. `origin` says how to run it again, if it can be.
Result judge_table(const Conversion& conversion, const RunTable& table, const std::string& name,
                   const SubjectOrigin& origin = {});

}  // namespace exactile
