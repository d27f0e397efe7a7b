#pragma once

#include "properties/judge/dump_files.hpp"
#include "properties/judge/sweep.hpp"

namespace exactile {

/// Judges recorded outputs, in memory that does not grow with their number. The result says what these inputs
/// could not show, and tells a capture error from an arithmetic one.
Result judge_dump(const Conversion& conversion, const DumpFiles& files, const JudgeOptions& options = {});

}  // namespace exactile
