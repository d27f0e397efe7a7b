#include "properties/judge/sweep.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "properties/judge/rig.hpp"
#include "properties/judge/stimulus.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

constexpr int kStripeBits = 22;
constexpr std::int64_t kStripes = std::int64_t{1} << (32 - kStripeBits);
constexpr std::size_t kMaxListedInStripe = 1100;

void record(Sweep& sweep, const Conversion& conversion, const Observation& o, std::size_t limit) {
  if (!o.expected.specified) sweep.unspecified += o.count();
  if (is_acceptable(conversion, o.expected, o.actual)) return;
  Observations& list = sweep.mismatches;
  if (!list.empty() && list.back().last + 1 == o.input && list.back().expected == o.expected &&
      list.back().actual == o.actual && !conversion.needs_random_bits()) {
    list.back().last = o.last;
  } else if (list.size() < limit) {
    list.push_back(o);
  } else {
    sweep.unlisted += o.count();
  }
}

/// Along a run a tolerance changes its answer at most once, at a neighbour of the output.
void record(Sweep& sweep, const Conversion& conversion, const Tolerance& tolerance, const Observation& o,
            std::size_t limit) {
  if (tolerance.kind == Tolerance::exact || is_right(conversion, o))
    return record(sweep, conversion, o, limit);
  const auto allows = [&](Code input) {
    return tolerance.allows(conversion, input, o.expected.code, o.actual);
  };
  const bool is_allowed = allows(o.input);
  if (o.last != o.input && allows(o.last) != is_allowed) {
    const Code middle = std::midpoint(o.input, o.last);
    record(sweep, conversion, tolerance, {o.input, middle, o.random, o.expected, o.actual}, limit);
    record(sweep, conversion, tolerance, {middle + 1, o.last, o.random, o.expected, o.actual}, limit);
  } else if (is_allowed) {
    sweep.tolerated += o.count();
  } else {
    record(sweep, conversion, o, limit);
  }
}

/// How many of the `count` codes equal the first. The C library's memcmp has the widest vectors that the CPU
/// does.
std::size_t leading_equal(const std::byte* codes, std::size_t count, int bytes) {
  const auto all_equal = [&](std::size_t from, std::size_t n) {
    return std::memcmp(codes + (from - 1) * bytes, codes + from * bytes, n * bytes) == 0;
  };
  if (all_equal(1, count - 1)) return count;
  std::size_t equal = 1;
  for (const std::size_t step : {256, 1}) {
    while (equal + step <= count && all_equal(equal, step)) equal += step;
  }
  return equal;
}

void fill_consecutive(std::uint32_t* inputs, std::uint32_t first, std::size_t count) {
  // A fixed inner length lets the compiler vectorise this at -O2.
  constexpr std::uint32_t kBlock = 1024;
  for (; count > 0; count -= kBlock, inputs += kBlock, first += kBlock) {
#pragma GCC unroll 4
    for (std::uint32_t i = 0; i < kBlock; ++i) inputs[i] = first + i;
  }
}

class Sweeper {
 public:
  Sweeper(const Conversion& conversion, const Subject& subject, const RunTable& runs,
          const JudgeOptions& options)
      : conversion_(conversion),
        runs_(runs),
        seed_(options.seed),
        rig_(conversion, subject, options.tolerance),
        elements_(rig_.buffers(
            std::clamp<std::size_t>(std::bit_floor(subject.batch), subject.least_swept, 1 << 20))),
        random_(conversion.needs_random_bits() ? elements_.count : 0) {
    if (!random_.empty()) elements_.random = random_.data();
  }

  Sweep stripe(std::int64_t index) {
    Sweep found;
    const Code start = static_cast<Code>(index) << kStripeBits;
    Random random(seed_);
    random.skip(start);
    for (Code first = start; first < start + (Code{1} << kStripeBits); first += elements_.count) {
      random.fill(random_, conversion_.policy().random_bits);
      call(first);
      runs_.empty() ? compare_each(found, first) : compare_runs(found, first);
    }
    return found;
  }

 private:
  void call(Code first) {
    fill_consecutive(reinterpret_cast<std::uint32_t*>(const_cast<std::byte*>(elements_.in)),
                     static_cast<std::uint32_t>(first), elements_.count);
    // The last call's outputs are mostly right for this one too, and would hide a subject that writes
    // nothing.
    const int bytes = conversion_.to().bytes();
    std::memset(elements_.out,
                static_cast<int>(reference::convert(conversion_, first).code >> (8 * bytes - 8) ^ 0x55),
                elements_.count * bytes);
    try {
      rig_.call(elements_);
    } catch (const SubjectFault& fault) {
      throw SweepFault(fault, first, elements_.count);
    }
  }

  void compare_each(Sweep& found, Code first) const {
    for (std::size_t i = 0; i < elements_.count; ++i) {
      const std::uint32_t random = random_.empty() ? 0 : random_[i];
      const Observation o{first + i, first + i, random, reference::convert(conversion_, first + i, random),
                          load_code(elements_.out, i, conversion_.to().bytes())};
      record(found, conversion_, rig_.tolerance(), o, kMaxListedInStripe);
    }
  }

  void compare_runs(Sweep& found, Code first) const {
    const int bytes = conversion_.to().bytes();
    auto run = std::ranges::lower_bound(runs_, first, {}, &OutputRun::last);
    for (std::size_t i = 0; i < elements_.count;) {
      if (first + i > run->last) ++run;
      const std::size_t same = leading_equal(
          elements_.out + i * bytes, std::min<Code>(elements_.count - i, run->last - first - i + 1), bytes);
      record(found, conversion_, rig_.tolerance(),
             {first + i,
              first + i + same - 1,
              0,
              {run->output, run->specified},
              load_code(elements_.out, i, bytes)},
             kMaxListedInStripe);
      i += same;
    }
  }

  const Conversion& conversion_;
  const RunTable& runs_;
  std::uint64_t seed_;
  Rig rig_;
  Elements elements_;
  std::vector<std::uint32_t> random_;
};

}  // namespace

void require_sweepable(const Format& from) {
  require(from.bits <= 16 || from.bits == 32,
          "an exhaustive sweep takes a source of up to 16 bits or of 32, and {} has {}", from.name,
          from.bits);
}

CodeRange swept_inputs(Shard shard) {
  require(shard.count <= kStripes, "a sweep has at most {} shards", kStripes);
  const auto start = [&](std::int64_t index) {
    return static_cast<Code>(index * kStripes / shard.count) << kStripeBits;
  };
  return {start(shard.index), start(shard.index + 1) - 1};
}

Sweep sweep(const Conversion& conversion, const Subject& subject, const JudgeOptions& options) {
  const CodeRange inputs = swept_inputs(options.shard);
  const auto first = static_cast<std::int64_t>(inputs.first >> kStripeBits);
  const auto end = static_cast<std::int64_t>((inputs.last + 1) >> kStripeBits);
  const RunTable runs = reference::has_run_table(conversion) ? reference::run_table(conversion) : RunTable{};
  std::vector<Sweep> stripes(kStripes);
  std::atomic<std::int64_t> next = first;
  const int threads = subject.threads > 0 ? subject.threads : available_threads();
  parallel_for(threads, threads, [&](std::int64_t thread) {
    try {
      Sweeper sweeper(conversion, subject, runs, options);
      for (std::int64_t index = next++; index < end; index = next++) {
        stripes[index] = sweeper.stripe(index);
        if (options.progress && thread == 0)
          options.progress(static_cast<double>(index - first) / static_cast<double>(end - first));
      }
    } catch (...) {
      next = kStripes;
      throw;
    }
  });
  Sweep all;
  for (const Sweep& stripe : stripes) {
    for (const Observation& o : stripe.mismatches) record(all, conversion, o, ~std::size_t{0});
    all.unlisted += stripe.unlisted;
    all.unspecified += stripe.unspecified;
    all.tolerated += stripe.tolerated;
  }
  return all;
}

Sweep compare_tables(const Conversion& conversion, const RunTable& expected, const RunTable& actual,
                     const Tolerance& tolerance) {
  Sweep found;
  Code first = 0;
  for (auto want = expected.begin(), got = actual.begin(); want != expected.end() && got != actual.end();) {
    const Code last = std::min(want->last, got->last);
    record(found, conversion, tolerance, {first, last, 0, {want->output, want->specified}, got->output},
           ~std::size_t{0});
    want += want->last == last ? 1 : 0;
    got += got->last == last ? 1 : 0;
    first = last + 1;
  }
  return found;
}

Observations with_context(const Conversion& conversion, const Observations& wrong,
                          const Observations& stimulus, Code last_swept) {
  Observations all;
  auto point = stimulus.begin();
  for (auto run = wrong.begin(); run != wrong.end(); ++run) {
    for (; point != stimulus.end() && point->input < run->input; ++point) {
      if (all.empty() || point->input > all.back().last) all.push_back(*point);
    }
    all.push_back(*run);
    for (; point != stimulus.end() && point->input <= run->last; ++point) {
      if (point->input == all.back().input) continue;
      all.back().last = point->input - 1;
      all.push_back({point->input, run->last, run->random, run->expected, run->actual});
    }
    const bool right_follows = run + 1 == wrong.end()
                                   ? run->last < std::min(last_swept, conversion.from().mask())
                                   : run[1].input > run->last + 1;
    if (right_follows) all.push_back(expect(conversion, run->last + 1));
  }
  std::copy_if(point, stimulus.end(), std::back_inserter(all),
               [&](const Observation& o) { return o.input > all.back().last; });
  return all;
}

}  // namespace exactile
