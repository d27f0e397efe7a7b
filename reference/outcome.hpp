#pragma once

#include "core/format.hpp"

namespace exactile::reference {

struct Outcome {
  Code code;
  bool specified = true;  // if not, `code` is only what our own engines give
  bool operator==(const Outcome&) const = default;
};

}  // namespace exactile::reference
