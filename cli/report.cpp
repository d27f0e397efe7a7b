#include "cli/output.hpp"
#include "core/error.hpp"

namespace exactile::cli {

int report_command(const Arguments&) { throw InputError("results.json cannot be read yet"); }

}  // namespace exactile::cli
