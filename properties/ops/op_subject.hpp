#pragma once

#include "properties/judge/program.hpp"
#include "properties/ops/op.hpp"

namespace exactile {

/// Someone's implementation of a tensor op.
struct OpSubject {
  std::string name;
  /// Writes the outputs. False if it declines the case; a SubjectFault if it crashes or strays.
  std::function<bool(const OpCase&, Outputs&)> call;
  SubjectOrigin origin;
  bool calls_are_cheap = true;
};

/// A library is called through exactile_op.h. A command reads a line of JSON and then the bytes of the inputs
/// and of the outputs' old values, and writes those of the outputs.
OpSubject program_op_subject(const Program& program);

/// The case's attributes with every default filled in.
std::map<std::string, std::string> all_attributes(const OpCase& c);

}  // namespace exactile
