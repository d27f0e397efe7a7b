#pragma once

#include "properties/fuzz/steering.hpp"
#include "properties/judge/isolated.hpp"

namespace exactile {

/// Runs cases in another process, so that a crash or a hang is only a finding.
class FuzzWorker {
 public:
  /// `is_stopping` ends any wait, and the report is then of a case that was not judged.
  FuzzWorker(const std::vector<FuzzTarget>& targets, double timeout, std::function<bool()> is_stopping);

  CaseReport run(std::size_t target, const CaseRequest& request, bool in_full = false);

  /// The finding of the smallest case that can be found to fail for the same cause, with its replay.
  Finding shrink(std::size_t target, const CaseReport& failure, const Finding& finding);

  /// Nothing if it was stopped first.
  std::optional<std::vector<Choices>> seeds(std::size_t target);

 private:
  nlohmann::json ask(const char* what, std::size_t target, const CaseRequest& request, double timeout);

  double timeout_;
  std::function<bool()> is_stopping_;
  IsolatedService service_;
  std::uint64_t cases_ = 0;
};

}  // namespace exactile
