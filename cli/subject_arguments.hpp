#pragma once

#include "cli/arguments.hpp"
#include "core/waivers.hpp"
#include "properties/judge/program_subject.hpp"

namespace exactile::cli {

/// The user's library or command, if the arguments name one.
std::optional<Program> program_of(const Arguments& arguments);

/// Records the hash of the program's library.
void note_program(Run& run, const Program& program);

double timeout_of(const Arguments& arguments, double usual = Program{}.timeout);
CallingConvention convention_of(const Arguments& arguments);
Waivers waivers_of(const Arguments& arguments);
Shard shard_of(const Arguments& arguments);

/// What makes shards parts of one job: every option that changes the results, and whatever `build` says.
std::string job_of(const Arguments& arguments, const std::string& build = {});

}  // namespace exactile::cli
