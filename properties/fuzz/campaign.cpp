#include "properties/fuzz/campaign.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "properties/fuzz/campaign_folder.hpp"
#include "properties/fuzz/fuzz_worker.hpp"

namespace exactile {
namespace {

constexpr double kTurnSeconds = 0.02;
constexpr double kLeastSaveInterval = 2;

/// One thread for each worker process, and one more whose process runs the solver for seeds.
class Campaign {
 public:
  Campaign(const std::vector<FuzzTarget>& targets, Run run, const CampaignOptions& options)
      : targets_(targets),
        options_(options),
        run_(std::move(run)),
        folder_(options.folder, run_),
        state_(folder_.load(targets, options.seed)),
        earlier_seconds_(state_.seconds),
        turns_(targets.size()) {}

  Run run() && {
    save();
    // The first case of each target starts whatever is made only once, before any thread can be caught at it
    // by a fork.
    for (const FuzzTarget& target : targets_) draw_case(target, {});
    std::vector<std::future<void>> threads;
    const auto start = [&](void (Campaign::*part)()) {
      threads.push_back(std::async(std::launch::async, [=, this] { stop_on_error(part); }));
    };
    start(&Campaign::seed);
    for (int i = 0; i < options_.workers; ++i) start(&Campaign::work);
    stop_on_error(&Campaign::supervise);
    for (std::future<void>& thread : threads) thread.get();
    return save();
  }

 private:
  /// A target that has lately reached something new gets more of the time.
  struct Turns {
    double spent = 0;
    double luck = 1;
  };

  double elapsed() const { return Seconds(std::chrono::steady_clock::now() - started_).count(); }
  bool is_stopped() const { return failed_ || (options_.interrupted != nullptr && *options_.interrupted); }
  bool is_over() const {
    return is_stopped() || elapsed() >= options_.seconds ||
           cases_ >= options_.cases.value_or(~std::uint64_t{0});
  }

  void stop_on_error(void (Campaign::*part)()) {
    try {
      (this->*part)();
    } catch (...) {
      failed_ = true;
      throw;
    }
  }

  void supervise() {
    for (double next_save = kLeastSaveInterval; !is_over(); std::this_thread::sleep_for(Seconds(0.05))) {
      const double now = elapsed();
      if (options_.on_status) options_.on_status(status());
      if (now < next_save) continue;
      save();
      next_save = elapsed() + std::max(kLeastSaveInterval, 100 * (elapsed() - now));
    }
  }

  void seed() {
    FuzzWorker worker(targets_, options_.timeout, [&] { return is_over(); });
    for (std::size_t t = 0; t < targets_.size() && !is_over(); ++t) {
      const auto seeds = targets_[t].seeds && !state_.targets[t].is_seeded ? worker.seeds(t) : std::nullopt;
      if (!seeds) continue;
      const std::lock_guard lock(mutex_);
      for (auto i = run_.shard.index; i < std::ssize(*seeds); i += run_.shard.count)
        state_.targets[t].corpus.waiting.push_back((*seeds)[i]);
      state_.targets[t].is_seeded = true;
    }
  }

  void work() {
    FuzzWorker worker(targets_, options_.timeout, [&] { return is_stopped(); });
    while (!is_over()) {
      std::unique_lock lock(mutex_);
      const std::size_t t = std::ranges::min_element(turns_, {}, &Turns::spent) - turns_.begin();
      const double share = targets_[t].weight * (1 + 3 * turns_[t].luck);
      turns_[t].spent += kTurnSeconds / share;
      lock.unlock();
      const double began = elapsed();
      bool gained = false;
      do gained = try_case(worker, t) || gained;
      while (elapsed() < began + kTurnSeconds && !is_over());
      lock.lock();
      turns_[t].spent += (elapsed() - began - kTurnSeconds) / share;
      turns_[t].luck += ((gained ? 1 : 0) - turns_[t].luck) / 16;
    }
  }

  /// True if the case reached something new.
  bool try_case(FuzzWorker& worker, std::size_t t) {
    auto& [result, corpus, is_seeded] = state_.targets[t];
    if (cases_++ >= options_.cases.value_or(~std::uint64_t{0})) return false;
    std::unique_lock lock(mutex_);
    const CaseRequest request = corpus.next();
    lock.unlock();
    const CaseReport report = worker.run(t, request);
    // A signal that stops us may have reached the subject too.
    if (is_stopped()) return false;
    lock.lock();
    ++result.evidence.cases;
    result.evidence.unspecified += report.outcome.is_judged ? 0 : 1;
    const bool gained = corpus.learn(report);
    if (!report.outcome.finding) return gained;
    const std::string& cause = report.outcome.finding->cause;
    if (const auto known = std::ranges::find(result.findings, cause, &Finding::cause);
        known != result.findings.end()) {
      ++known->count;
    } else if (being_shrunk_.emplace(t, cause).second) {
      lock.unlock();
      Finding finding = worker.shrink(t, report, *report.outcome.finding);
      finding.count = 1;
      lock.lock();
      result.findings.push_back(finding);
      lock.unlock();
      save();
      if (options_.on_finding) options_.on_finding(targets_[t].result, finding);
    }
    return gained;
  }

  CampaignStatus status() {
    const std::lock_guard lock(mutex_);
    CampaignStatus status{elapsed(), 0, static_cast<double>(cases_) / elapsed()};
    for (const TargetState& target : state_.targets) {
      status.cases += target.result.evidence.cases;
      status.features += target.corpus.hits.size();
      status.findings += target.result.findings.size();
    }
    return status;
  }

  void update(const FuzzTarget& target, TargetState& state) const {
    Result& result = state.result;
    CampaignRecord record = result.campaign.value_or(CampaignRecord{});
    record.corpus = state.corpus.entries.size();
    record.never_reached = target.goals;
    std::erase_if(record.never_reached, [&](const std::string& goal) {
      return state.corpus.hits.contains(Features::hash_of(goal));
    });
    // The gaps between points grow with time, so that a week has under 200.
    std::vector<CoveragePoint> points;
    for (const CoveragePoint& point : record.coverage) {
      if (points.empty() || point.seconds - points.back().seconds >= point.seconds / 16)
        points.push_back(point);
    }
    points.push_back({std::max(state_.seconds, points.empty() ? 0 : points.back().seconds),
                      result.evidence.cases, state.corpus.hits.size()});
    record.coverage = std::move(points);
    result.campaign = std::move(record);
    result.conclude();
    if (result.status == Status::unknown) result.status = Status::not_run;
  }

  Run save() {
    const std::lock_guard one_at_a_time(saving_);
    Run run = run_;
    std::unique_lock lock(mutex_);
    state_.seconds = earlier_seconds_ + elapsed();
    for (std::size_t t = 0; t < targets_.size(); ++t) update(targets_[t], state_.targets[t]);
    for (const TargetState& target : state_.targets) run.results.push_back(target.result);
    const CampaignState state = state_;
    lock.unlock();
    // The first save claims the folder. After that the findings go first, in case the disk is nearly full.
    if (std::exchange(has_saved_, true)) options_.save(run);
    folder_.save_corpus(state);
    return run;
  }

  const std::vector<FuzzTarget>& targets_;
  const CampaignOptions& options_;
  Run run_;
  CampaignFolder folder_;
  std::mutex saving_;
  bool has_saved_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<std::uint64_t> cases_ = 0;

  std::mutex mutex_;  // guards the rest
  CampaignState state_;
  double earlier_seconds_;
  std::vector<Turns> turns_;
  std::set<std::pair<std::size_t, std::string>> being_shrunk_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace

Run run_campaign(const std::vector<FuzzTarget>& targets, Run run, const CampaignOptions& options) {
  return Campaign(targets, std::move(run), options).run();
}

}  // namespace exactile
