#include "reports/reports.hpp"

#include <deque>

#include "core/results_file.hpp"

namespace exactile {

void write_reports(const Path& folder, const Run& run) {
  const std::string json = results_json(run);
  std::filesystem::create_directories(folder);
  // Nothing is replaced until all three are written, so the folder never mixes two runs.
  std::deque<AtomicFile> files;
  files.emplace_back(folder / "results.json").write(json);
  files.emplace_back(folder / "junit.xml").write(junit_report(json));
  files.emplace_back(folder / "report.html").write(html_report(json));
  for (const Result& result : run.results) {
    for (const Finding& finding : result.findings) {
      if (finding.replay.empty()) continue;
      const Path path = folder / replay_path(finding);
      std::filesystem::create_directories(path.parent_path());
      write_text(path, finding.replay);
    }
  }
  for (AtomicFile& file : files) file.commit();
}

}  // namespace exactile
