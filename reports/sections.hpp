#pragma once

#include "reports/comparison.hpp"
#include "reports/wording.hpp"

// The view of each part of the page. Each fills the template of the same name, and is false if the run has
// nothing for it.

namespace exactile::reports {

View overview_view(const Run& run);
View reproduction_view(const Run& run);
View gaps_view(const Run& run);
View changes_view(const Comparison& comparison);
View matrix_view(const Run& run);
View requirements_view(const Run& run);
View simulations_view(const Run& run);
View campaigns_view(const Run& run);
View faults_view(const Run& run);
View waivers_view(const Run& run);

/// For each result with a finding that the page draws, the id of that element.
using Anchors = std::map<const Result*, std::string>;

struct FindingsSection {
  View view;
  View summary;  // the causes that the verdict hangs on, a line each
  Anchors anchors;
};

FindingsSection findings_section(const Run& run);
View proofs_view(const Run& run, const Anchors& anchors);
/// The table that the page's script searches.
View browser_view(const Run& run, const Anchors& anchors);

/// The bits, the number line, where the mismatches lie, and the fields that those do not show.
View witness_pictures(const Finding& finding);

}  // namespace exactile::reports
