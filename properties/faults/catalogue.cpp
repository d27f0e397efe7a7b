#include "properties/faults/catalogue.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/patterns.hpp"
#include "properties/fuzz/steering.hpp"
#include "properties/judge/isolated.hpp"

namespace exactile::faults {
namespace {

constexpr double kCampaignSeconds = 60;
constexpr double kLongestCheck = 1800;
constexpr int kSteeringSeeds = 10;
// A plain campaign that has not met the fault by now is counted as if it had, which flatters it.
constexpr std::uint64_t kMostComparedCases = 4000;

/// Stops at the first finding.
Result short_campaign(const FuzzTarget& target, std::uint64_t seed, bool is_steered, double seconds,
                      std::uint64_t most_cases) {
  Result result = target.result;
  Corpus corpus(seed);
  Random seeds(seed);
  for (const Deadline end = after(Seconds(seconds)); result.findings.empty() &&
                                                     result.evidence.cases < most_cases &&
                                                     std::chrono::steady_clock::now() < end;) {
    const CaseReport report =
        run_case(target, is_steered ? corpus.next() : CaseRequest{CaseRequest::plain, {}, seeds.next()});
    corpus.learn(report);
    ++result.evidence.cases;
    result.evidence.unspecified += report.outcome.is_judged ? 0 : 1;
    if (report.outcome.finding) result.findings = {*report.outcome.finding};
  }
  result.conclude();
  return result;
}

Result check(const Specimen& specimen, Tier tier, std::uint64_t seed) {
  const auto run = [&] {
    const auto start = std::chrono::steady_clock::now();
    Result result;
    if (tier == Tier::default_check) result = specimen.default_check(seed);
    if (tier == Tier::exhaustive) result = specimen.exhaustive(seed);
    if (tier == Tier::proof) result = specimen.proof();
    if (tier == Tier::campaign)
      result = short_campaign(specimen.fuzz_target(), seed, true, kCampaignSeconds, ~std::uint64_t{0});
    result.id = specimen.name;
    result.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
    return result;
  };
  return run_isolated(specimen.name, run, kLongestCheck);
}

bool typical_test_catches(const Specimen& specimen) {
  const auto run = [&] {
    return Result{specimen.name, specimen.passes_typical_test() ? Status::pass : Status::fail};
  };
  return run_isolated(specimen.name, run, kLongestCheck).status != Status::pass;
}

/// What is wrong with the twin, if anything.
std::optional<Finding> twin_trouble(const SeededFault& fault, std::uint64_t seed) {
  const Result twin = check(fault.twin, fault.tier, seed);
  if (twin.status != Status::pass) {
    return Finding{"twin-fails",
                   fmt::format("the repaired twin does not pass: {}",
                               twin.findings.empty() ? name_of(twin.status) : twin.findings.front().message)};
  }
  if (typical_test_catches(fault.twin))
    return Finding{"twin-fails", "the repaired twin does not pass the typical test"};
  return std::nullopt;
}

Result catch_fault(const SeededFault& fault, std::uint64_t seed) {
  Result result{.id = fault.id(),
                .subject = fault.twin.name,
                .description = fault.description,
                .evidence = {.cases = 1, .seed = seed}};
  SeededFaultRecord record{fault.kind, name_of(fault.tier), {}, 0, typical_test_catches(fault.faulty)};
  const Result by_default = check(fault.faulty, Tier::default_check, seed);
  const Result in_tier =
      fault.tier == Tier::default_check ? by_default : check(fault.faulty, fault.tier, seed);
  const Result& first = is_failure(by_default.status) ? by_default : in_tier;
  if (is_failure(first.status)) {
    record.caught_by = name_of(&first == &by_default ? Tier::default_check : fault.tier);
    record.cases = first.evidence.cases;
  }
  result.seeded_fault = record;
  result.seconds = in_tier.seconds;
  std::set<std::string> causes;
  for (const Finding& finding : in_tier.findings) causes.insert(finding.cause);
  if (!is_failure(in_tier.status) || causes.empty()) {
    result.findings = {{"survivor", fmt::format("the {} tier does not catch it", name_of(fault.tier))}};
    return result;
  }
  result.details["diagnosis"] =
      fmt::format("{}: {}", fmt::join(causes, ", "), in_tier.findings.front().message);
  for (const auto& [name, value] : in_tier.findings.front().witness)
    result.details["witness " + name] = value;
  if (!fault.causes.empty() && causes != std::set(fault.causes.begin(), fault.causes.end()))
    result.findings = {
        {"misdiagnosed", fmt::format("{} is due, but the diagnosis is {}", fmt::join(fault.causes, " and "),
                                     result.details["diagnosis"])}};
  return result;
}

Result concluded(Result result, const std::optional<Finding>& twin_finding) {
  if (twin_finding) result.findings.push_back(*twin_finding);
  result.conclude();
  return result;
}

template <class Number>
double median(std::vector<Number> numbers) {
  std::ranges::sort(numbers);
  return static_cast<double>(numbers[(numbers.size() - 1) / 2] + numbers[numbers.size() / 2]) / 2;
}

Result compare_steering(const std::vector<const SeededFault*>& rare, std::uint64_t seed) {
  Result result{.id = "fuzz/steering",
                .description =
                    "On the faults that need rare shapes, steering takes a median of at most half the cases "
                    "of the plain generator.",
                .evidence = {.cases = rare.size() * kSteeringSeeds, .seed = seed}};
  std::vector<std::array<std::vector<std::uint64_t>, 2>> cases(rare.size());
  parallel_for(2 * std::ssize(rare), available_threads(), [&](std::int64_t job) {
    for (int i = 0; i < kSteeringSeeds; ++i) {
      const bool is_steered = job % 2 == 1;
      const auto run = [&] {
        return short_campaign(rare[job / 2]->faulty.fuzz_target(), Random(seed + i).next(), is_steered,
                              kLongestCheck, kMostComparedCases * (is_steered ? 10 : 1));
      };
      cases[job / 2].at(job % 2).push_back(run_isolated(result.id, run, 2 * kLongestCheck).evidence.cases);
    }
  });
  std::vector<double> ratios;
  for (std::size_t i = 0; i < rare.size(); ++i) {
    const auto& [plain, steered] = cases[i];
    ratios.push_back(median(steered) / median(plain));
    result.details[rare[i]->id()] =
        fmt::format("median {} cases steered, {}{} plain", median(steered), median(plain),
                    median(plain) >= kMostComparedCases ? " or more" : "");
  }
  const double ratio = ratios.empty() ? 0 : median(ratios);
  result.details["note"] =
      fmt::format("Steering takes a median of {:.2f} times the cases of the plain generator.", ratio);
  if (ratio > 0.5) result.findings = {{"slower", "steering does not halve the cases"}};
  result.conclude();
  return result;
}

bool selects_fault(const std::string& pattern, const SeededFault& fault) {
  return same_name(pattern, name_of(fault.tier)) || selects(pattern, fault.id()) ||
         selects("fault/" + pattern, fault.id()) || selects(pattern, fault.name);
}

}  // namespace

void add_named_faults(SeededFaults& faults, const std::vector<NamedFault>& rows,
                      const std::function<Specimen(Planted)>& make) {
  for (const auto& [kind, name, description, causes, tier] : rows)
    faults.push_back({kind, name, description, tier, causes, make({name}), make({})});
}

const SeededFaults& all_seeded_faults() {
  static const SeededFaults faults = [] {
    SeededFaults list;
    for (const auto add : {add_kernel_faults, add_op_faults, add_converter_faults}) add(list);
    return list;
  }();
  return faults;
}

Result measure(const SeededFault& fault, std::uint64_t seed) {
  return concluded(catch_fault(fault, seed), twin_trouble(fault, seed));
}

std::vector<Result> measure_suite(const std::vector<std::string>& patterns, const MeasureOptions& options) {
  for (const std::string& pattern : patterns)
    require(std::ranges::any_of(all_seeded_faults(), std::bind_front(selects_fault, pattern)),
            "pattern '{}' selects no seeded fault", pattern);
  std::vector<const SeededFault*> chosen;
  std::map<std::pair<std::string, Tier>, std::optional<Finding>> twins;
  std::vector<std::function<void()>> jobs;
  for (const SeededFault& fault : all_seeded_faults()) {
    if (!patterns.empty() &&
        std::ranges::none_of(patterns, [&](const std::string& p) { return selects_fault(p, fault); }))
      continue;
    chosen.push_back(&fault);
    const auto [twin, is_new] = twins.try_emplace({fault.twin.name, fault.tier});
    if (is_new)
      jobs.emplace_back([&, trouble = &twin->second] { *trouble = twin_trouble(fault, options.seed); });
  }
  std::vector<Result> results(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i)
    jobs.emplace_back([&, i] { results[i] = catch_fault(*chosen[i], options.seed); });
  std::mutex mutex;
  parallel_for(std::ssize(jobs), available_threads(), [&](std::int64_t job) {
    if (const std::lock_guard lock(mutex); options.progress)
      options.progress(static_cast<double>(job) / static_cast<double>(jobs.size()), "seeded faults");
    jobs[job]();
  });
  for (std::size_t i = 0; i < chosen.size(); ++i)
    results[i] = concluded(std::move(results[i]), twins[{chosen[i]->twin.name, chosen[i]->tier}]);

  if (patterns.empty()) {
    results.push_back(
        {.id = "fault/K3/duplicate-order",
         .status = Status::unsupported,
         .description = "No op promises an order among duplicate indices yet: the scatter refuses them."});
  }
  std::erase_if(chosen, [](const SeededFault* fault) { return fault->tier != Tier::campaign; });
  if (options.compares_steering) results.push_back(compare_steering(chosen, options.seed));
  return results;
}

}  // namespace exactile::faults
