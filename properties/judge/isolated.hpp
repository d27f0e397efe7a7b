#pragma once

#include <memory>
#include <nlohmann/json.hpp>

#include "core/result.hpp"
#include "properties/judge/child_process.hpp"

namespace exactile {

/// Answers requests in a process of its own, which starts with the first and again after each failure.
class IsolatedService {
 public:
  using Handler = std::function<nlohmann::json(const nlohmann::json&)>;

  explicit IsolatedService(Handler handler) : handler_(std::move(handler)) {}

  /// A crash or a hang is a SubjectFault, and an InputError there is one here. If `is_cancelled` says so
  /// while it waits, the answer is null.
  nlohmann::json ask(const nlohmann::json& request, double timeout,
                     const std::function<bool()>& is_cancelled = {});

  /// The next request gets a fresh process.
  void restart() { child_.reset(); }

 private:
  Handler handler_;
  std::unique_ptr<ChildProcess> child_;
};

// A result with its replay files, to send between processes.
nlohmann::json portable(const Result& result);
Result result_from(const nlohmann::json& portable);

/// A crash or a hang comes back as a failed result with this id.
Result run_isolated(const std::string& id, const std::function<Result()>& run, double timeout);

}  // namespace exactile
