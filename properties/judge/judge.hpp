#pragma once

#include "properties/judge/sweep.hpp"

namespace exactile {

/// Holds each subject to the reference on one stimulus, and names the cause of every departure.
Result judge(const Conversion& conversion, const std::vector<Subject>& subjects,
             const JudgeOptions& options = {});

/// Judges a subject by its run table. `origin` says how to run it again, if it can be.
Result judge_table(const Conversion& conversion, const RunTable& table, const std::string& name,
                   const SubjectOrigin& origin = {}, const JudgeOptions& options = {});

}  // namespace exactile
