#include "properties/judge/sweep.hpp"

#include <algorithm>
#include <atomic>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "properties/judge/rig.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

constexpr int kStripeBits = 22;
constexpr std::int64_t kStripes = std::int64_t{1} << (32 - kStripeBits);
constexpr std::size_t kMaxListedInStripe = 256;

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
  Sweeper(const Conversion& conversion, const Subject& subject, const RunTable& runs, std::uint64_t seed)
      : conversion_(conversion),
        runs_(runs),
        seed_(seed),
        rig_(conversion, subject),
        elements_(rig_.buffers(std::clamp<std::size_t>(std::bit_floor(subject.batch), 1024, 1 << 20))),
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
      record(found, conversion_, o, kMaxListedInStripe);
    }
  }

  void compare_runs(Sweep& found, Code first) const {
    const int bytes = conversion_.to().bytes();
    auto run = std::ranges::lower_bound(runs_, first, {}, &OutputRun::last);
    for (std::size_t i = 0; i < elements_.count;) {
      if (first + i > run->last) ++run;
      const std::size_t same = leading_equal(
          elements_.out + i * bytes, std::min<Code>(elements_.count - i, run->last - first - i + 1), bytes);
      record(found, conversion_,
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

Sweep sweep(const Conversion& conversion, const Subject& subject, std::uint64_t seed,
            const Progress& progress) {
  const RunTable runs = reference::has_run_table(conversion) ? reference::run_table(conversion) : RunTable{};
  std::vector<Sweep> stripes(kStripes);
  std::atomic<std::int64_t> next = 0;
  parallel_for(available_threads(), available_threads(), [&](std::int64_t thread) {
    try {
      Sweeper sweeper(conversion, subject, runs, seed);
      for (std::int64_t index = next++; index < kStripes; index = next++) {
        stripes[index] = sweeper.stripe(index);
        if (progress && thread == 0) progress(static_cast<double>(index) / kStripes);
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
  }
  return all;
}

Sweep compare_tables(const Conversion& conversion, const RunTable& expected, const RunTable& actual) {
  Sweep found;
  Code first = 0;
  for (auto want = expected.begin(), got = actual.begin(); want != expected.end() && got != actual.end();) {
    const Code last = std::min(want->last, got->last);
    record(found, conversion, {first, last, 0, {want->output, want->specified}, got->output},
           ~std::size_t{0});
    want += want->last == last ? 1 : 0;
    got += got->last == last ? 1 : 0;
    first = last + 1;
  }
  return found;
}

}  // namespace exactile
