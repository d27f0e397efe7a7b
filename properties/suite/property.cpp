#include "properties/suite/property.hpp"

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <mutex>

namespace exactile {
namespace {

class RapidCheckDraw : public Draw {
 public:
  // RapidCheck's size would otherwise cap the range.
  std::int64_t between(std::int64_t low, std::int64_t high) override {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
  }
};

}  // namespace

Result check_property(const Property& property, std::uint64_t seed, int cases) {
  static std::mutex rapidcheck_is_not_thread_safe;
  const std::lock_guard lock(rapidcheck_is_not_thread_safe);

  // The last case to fail is the one that shrinking settled on.
  std::optional<Finding> smallest;
  std::uint64_t tried = 0;
  const auto holds = [&] {
    RapidCheckDraw draw;
    tried += smallest ? 0 : 1;
    std::optional<Finding> finding = property(draw);
    if (finding) smallest = finding;
    return !finding;
  };
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult outcome = rc::detail::checkTestable(
      holds, rc::detail::TestMetadata{}, rc::detail::TestParams{.seed = seed, .maxSuccess = cases}, silent,
      std::unordered_map<std::string, rc::detail::Reproduce>{});

  Result result{.evidence = {.cases = tried, .seed = seed}};
  if (outcome.is<rc::detail::FailureResult>() && !smallest) {
    smallest = Finding{"crash", outcome.get<rc::detail::FailureResult>().description};
  }
  if (smallest) result.findings = {*smallest};
  result.conclude();
  if (!smallest && !outcome.is<rc::detail::SuccessResult>()) result.status = Status::unknown;
  return result;
}

}  // namespace exactile
