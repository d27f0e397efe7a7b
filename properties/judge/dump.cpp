#include "properties/judge/dump.hpp"

#include <algorithm>

#include "properties/judge/capture.hpp"
#include "properties/judge/frequency.hpp"
#include "properties/judge/input_coverage.hpp"
#include "properties/judge/known_outputs.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/judge/verdict.hpp"

namespace exactile {
namespace {

// The diagnosis is fitted to a sample: this many right elements and as many wrong ones, and after those a few
// wrong ones of each sign, binade and class. A second pass then counts every wrong element under its cause.
constexpr std::size_t kSampleSize = 1 << 18;
constexpr int kSampledInCell = 16;
constexpr std::int64_t kWindow = 1 << 13;
constexpr std::int64_t kLongestTail = 256;

struct Sampled {
  std::int64_t position;
  Observation observation;
};
using Sample = std::vector<Sampled>;

/// In ascending order of input, without repeats.
template <class Keep>
Observations observations_of(const Sample& sample, Keep keep) {
  Observations list;
  for (const Sampled& element : sample) {
    if (keep(element)) list.push_back(element.observation);
  }
  const auto key = [](const Observation& o) { return std::tuple(o.input, o.actual, o.random); };
  std::ranges::sort(list, {}, key);
  list.erase(std::ranges::unique(list, {}, key).begin(), list.end());
  return list;
}

class DumpJudge {
 public:
  DumpJudge(const Conversion& conversion, const DumpFiles& files, const JudgeOptions& options)
      : conversion_(conversion),
        files_(files),
        options_(options),
        tolerance_(tolerance_for(conversion, options.tolerance, files.random.has_value())),
        known_(conversion),
        result_(begin_result(conversion, files.output.file.filename().string(), tolerance_)) {}

  Result run() && {
    survey();
    if (wrong_ > 0) explain();
    const bool values_tell_all =
        std::ranges::all_of(result_.findings, [](const Finding& f) { return !f.ranges.empty(); });
    if (values_tell_all)
      note_matching_profiles(result_, conversion_, observations_of(sample_, [](auto&) { return true; }));
    finish_result(result_, tolerated_);
    return std::move(result_);
  }

 private:
  bool is_wrong(const Observation& o) const { return !is_right(conversion_, o); }

  Observation observe(const DumpChunk& chunk, std::size_t i) const {
    Observation o = expect(conversion_, load_code(chunk.in.data(), i, conversion_.from().bytes()),
                           chunk.random.empty() ? 0 : chunk.random[i]);
    o.actual = load_code(chunk.out.data(), i, conversion_.to().bytes());
    tolerance_.apply(conversion_, o);
    return o;
  }

  /// Visits each element that has known digits, but for those from `trusted` on that are known to be right.
  template <class Visit>
  void scan(const DumpChunk& chunk, std::int64_t trusted, Visit visit) const {
    for (std::size_t i = 0; i < chunk.count; ++i) {
      if (chunk.start >= trusted) i = known_.next_unknown(chunk.in.data(), chunk.out.data(), i, chunk.count);
      const std::int64_t position = chunk.start + static_cast<std::int64_t>(i);
      if (i < chunk.count && !std::ranges::binary_search(chunk.unknown, position, {},
                                                         &std::pair<std::int64_t, std::int64_t>::first))
        visit(position, observe(chunk, i));
    }
  }

  void survey() {
    DumpReader reader(conversion_, files_);
    size_ = reader.size();
    const Format& from = conversion_.from();
    InputCoverage coverage(conversion_);
    std::optional<FrequencyTest> frequencies;
    if (tolerance_.kind == Tolerance::statistical)
      frequencies.emplace(conversion_, tolerance_.false_alarm, 313 * kLanes);
    std::vector<bool> seen(from.bits <= 16 ? from.mask() + 1 : 0);
    bool counts_up = from.bits == 32 && size_ == std::int64_t{1} << 32;
    Finding unknown{"unknown-bits", "", 0};

    while (const DumpChunk* chunk = reader.next()) {
      if (unknown.count == 0 && !chunk->unknown.empty())
        unknown.message = fmt::format("leaves bits undriven: element {}, on line {}, has an X or Z digit",
                                      chunk->unknown[0].first, chunk->unknown[0].second);
      unknown.count += chunk->unknown.size();
      for (std::size_t i = 0; counts_up && i < chunk->count; ++i)
        counts_up = load_code(chunk->in.data(), i, 4) == chunk->start + i;
      scan(*chunk, kSampleSize / 2, [&](std::int64_t position, const Observation& o) {
        result_.evidence.unspecified += o.expected.specified ? 0 : 1;
        tolerated_ += o.tolerated ? 1 : 0;
        if (!seen.empty()) seen[o.input] = true;
        if (o.expected.specified) coverage.add(o.input);
        if (frequencies) frequencies->add(o.input, o.actual);
        take_sample(position, o);
      });
      if (options_.progress)
        options_.progress(static_cast<double>(chunk->start) / static_cast<double>(size_));
    }

    Evidence& evidence = result_.evidence;
    evidence.cases = size_;
    const bool visits_all = counts_up || (!seen.empty() && std::ranges::count(seen, false) == 0);
    if (visits_all && !conversion_.needs_random_bits()) evidence.kind = EvidenceKind::exhaustive;
    if (!visits_all) evidence.unverified = coverage.unverified();
    if (reader.has_flags()) evidence.unverified.emplace_back("exception flags present, and not judged");
    if (unknown.count > 0) result_.findings.push_back(unknown);
    if (!frequencies) return;
    result_.details["statistical test"] = frequencies->sensitivity();
    if (frequencies->trials() < 10'000)
      evidence.unverified.emplace_back("under 10,000 inexact inputs present: a small bias would not show");
    if (const std::optional<Finding> finding = frequencies->finding()) result_.findings.push_back(*finding);
  }

  void take_sample(std::int64_t position, const Observation& o) {
    if (!is_wrong(o)) {
      const bool is_news = !o.tolerated && known_.learn(o);
      if ((is_news || position < std::int64_t{kSampleSize / 2}) && right_sampled_++ < kSampleSize)
        sample_.push_back({position, o});
      return;
    }
    if (wrong_++ == 0) first_wrong_ = position;
    const InputFacts facts = classify(conversion_, o.input);
    if (wrong_ <= kSampleSize ||
        sampled_in_cell_[{facts.kind, facts.negative, facts.binade}]++ < kSampledInCell)
      sample_.push_back({position, o});
  }

  void explain() {
    const Observations all = observations_of(sample_, [](auto&) { return true; });
    std::optional<Diagnoser> diagnoser(std::in_place, conversion_, all, options_.waivers);
    const std::vector<Diagnosis> first_guess = diagnoser->diagnoses();
    const auto differs = [&](const Observation& a, const Observation& b) {
      return a.input == b.input && a.random == b.random && is_wrong(a) != is_wrong(b);
    };
    const bool is_unsteady =
        tolerance_.kind != Tolerance::statistical && std::ranges::adjacent_find(all, differs) != all.end();
    const bool is_unexplained =
        std::ranges::any_of(first_guess, [](const Diagnosis& d) { return d.finding.cause == "unexplained"; });
    std::optional<Fill> fill;
    if (is_unexplained || is_unsteady) {
      if (std::optional<Finding> capture = misplaced_bytes())
        return conclude_with(*capture, "values unverified until the capture is mended");
      fill = untouched_fill(all);
      if (!fill && explain_by_position(is_unsteady)) return;
    }
    const auto is_fill = [&](std::int64_t position, const Observation& o) {
      return fill && fill->holds(position, o.actual) && position >= fill->first - kLongestTail &&
             position <= fill->last + kLongestTail;
    };
    if (fill)
      diagnoser.emplace(
          conversion_,
          observations_of(sample_, [&](const Sampled& s) { return !is_fill(s.position, s.observation); }),
          options_.waivers);
    std::uint64_t filled = 0;
    diagnoser->forget_counts();
    DumpReader reader(conversion_, files_);
    while (const DumpChunk* chunk = reader.next()) {
      scan(*chunk, 0, [&](std::int64_t position, const Observation& o) {
        if (!is_wrong(o)) return;
        if (!is_fill(position, o)) return diagnoser->recount(o, position);
        ++filled;
        fill->first = std::min(fill->first, position);
        fill->last = std::max(fill->last, position);
      });
    }
    if (fill) result_.findings.push_back(with_witness(fill->finding(conversion_.to(), filled), fill->first));
    for (Diagnosis diagnosis : diagnoser->diagnoses()) {
      diagnosis.finding.witness.push_back({"first at", fmt::format("element {}", diagnosis.first_position)});
      result_.findings.push_back(replayable(conversion_, diagnosis, {}, tolerance_));
    }
  }

  /// Shows the first wrong element of the sample from `position` on.
  Finding with_witness(Finding finding, std::int64_t position) const {
    const auto shown = std::ranges::find_if(
        sample_, [&](const Sampled& s) { return s.position >= position && is_wrong(s.observation); });
    if (shown == sample_.end()) return finding;
    show_witness(finding, conversion_, shown->observation);
    finding.witness.push_back({"at", fmt::format("element {}", shown->position)});
    finding.replay = call_replay(conversion_, {}, {{shown->observation}}, finding.cause, tolerance_);
    return finding;
  }

  void conclude_with(Finding finding, const char* unverified = nullptr) {
    finding.count = wrong_;
    result_.findings.push_back(with_witness(finding, 0));
    if (unverified != nullptr) result_.evidence.unverified = {unverified};
  }

  std::optional<Finding> misplaced_bytes() const {
    const std::int64_t start = first_wrong_ / 8 * 8;
    Observations window;
    DumpReader reader(conversion_, files_);
    for (const DumpChunk* chunk = reader.next(); chunk != nullptr && chunk->start < start + kWindow;
         chunk = reader.next()) {
      for (std::size_t i = std::max<std::int64_t>(start - chunk->start, 0);
           i < chunk->count && std::ssize(window) < kWindow; ++i)
        window.push_back(observe(*chunk, i));
    }
    return find_misplaced_bytes(conversion_, window, start);
  }

  /// A constant output is a fill only if position decides where it appears, and not the size of the input.
  std::optional<Fill> untouched_fill(const Observations& all) const {
    const auto is_wild = [&](const Observation& o) {
      return is_wrong(o) && classify(conversion_, o.input).kind > InputClass::subnormal_result &&
             steps_between(conversion_.to(), o.expected.code, o.actual) != 1U;
    };
    std::vector<WildOutput> wild;
    for (const auto& [position, o] : sample_) {
      if (is_wild(o)) wild.push_back({position, o.expected.code, o.actual});
    }
    std::optional<Fill> fill = find_fill(conversion_.to(), wild);
    if (!fill) return fill;
    const auto filled = [&](const Sampled& s) { return fill->holds(s.position, s.observation.actual); };
    const auto after = std::ranges::upper_bound(sample_, fill->last, {}, &Sampled::position);
    const bool is_at_an_end = fill->first == 0 || std::all_of(after, sample_.end(), filled);
    std::size_t stretches = 0;
    for (std::size_t i = 1; i < all.size(); ++i)
      stretches += is_wild(all[i]) && !is_wrong(all[i - 1]) ? 1 : 0;
    return is_at_an_end || stretches >= std::clamp<std::size_t>(wild.size() / 2, 3, 8) ? fill : std::nullopt;
  }

  /// Mismatches that the other lanes, or all but the tail, do not have.
  bool explain_by_position(bool is_unsteady) {
    std::vector<std::uint64_t> lanes(kLanes);
    for (const auto& [position, o] : sample_) lanes[position % kLanes] += is_wrong(o) ? 1 : 0;
    const std::int64_t tail = size_ - first_wrong_;
    const bool is_tail = tail <= kLongestTail && 8 * tail <= size_ && wrong_ >= (is_unsteady ? 2U : 3U);
    const std::optional<std::string> confined = is_tail ? std::nullopt : confined_lanes(lanes);
    if (!is_tail && !confined && !is_unsteady) return false;

    Finding finding{.cause = "position", .message = "gives different results for one input", .lanes = lanes};
    if (is_tail) finding.message = fmt::format("is wrong only in the last {} elements", tail);
    if (confined) finding.message = "is wrong only in " + *confined;
    if (is_tail || confined) {
      const Observations there = observations_of(sample_, [&](const Sampled& s) {
        return is_tail ? s.position >= first_wrong_ : lanes[s.position % kLanes] > 0;
      });
      const std::vector<Diagnosis> diagnoses = Diagnoser(conversion_, there).diagnoses();
      if (std::ranges::none_of(diagnoses,
                               [](const Diagnosis& d) { return d.finding.cause == "unexplained"; }))
        finding.message += "; there it " + behaviours_of(diagnoses);
    }
    conclude_with(finding);
    return true;
  }

  const Conversion& conversion_;
  const DumpFiles& files_;
  const JudgeOptions& options_;
  Tolerance tolerance_;
  KnownOutputs known_;
  Result result_;

  std::int64_t size_ = 0;
  Sample sample_;
  std::size_t right_sampled_ = 0;
  std::map<std::tuple<InputClass, bool, int>, std::int64_t> sampled_in_cell_;
  std::uint64_t wrong_ = 0;
  std::uint64_t tolerated_ = 0;
  std::int64_t first_wrong_ = 0;
};

}  // namespace

Result judge_dump(const Conversion& conversion, const DumpFiles& files, const JudgeOptions& options) {
  return DumpJudge(conversion, files, options).run();
}

}  // namespace exactile
