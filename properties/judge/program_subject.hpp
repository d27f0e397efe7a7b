#pragma once

#include "core/tensor_files/stored_array.hpp"
#include "properties/judge/program.hpp"

namespace exactile {

/// How a program takes its elements.
struct CallingConvention {
  Packing packing = Packing::none;  // for whichever side has codes that can share a byte
  bool takes_random_bits = false;   // a library's fourth argument
};

/// A conversion by a user's library or command.
Subject program_subject(const Conversion& conversion, const Program& program,
                        CallingConvention convention = {});

/// The same again, from a replay file.
Subject program_subject(const Conversion& conversion, const SubjectOrigin& origin);

}  // namespace exactile
