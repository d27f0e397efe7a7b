#include "properties/ops/op_diagnosis.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "core/findings.hpp"
#include "properties/judge/capture.hpp"
#include "properties/judge/fit.hpp"
#include "properties/judge/input_class.hpp"
#include "properties/ops/op_subject.hpp"
#include "properties/ops/run.hpp"

namespace exactile {
namespace {

/// Puts right each wrong element that one of the predictions has. False if they all miss one that was right.
bool mend_predicted(OpTrial& trial, const std::vector<Outputs>& predictions) {
  for (auto& [name, got] : trial.actual) {
    const Tensor& want = trial.expected.at(name);
    for (std::int64_t i = 0; i < got.size(); ++i) {
      const auto has_it = [&, &name = name, &got = got](const Outputs& p) {
        return p.contains(name) && p.at(name).bytes.size() == got.bytes.size() &&
               same_value(got.format, p.at(name).at(i), got.at(i));
      };
      if (std::ranges::any_of(predictions, has_it)) {
        got.set(i, want.at(i));
      } else if (same_value(got.format, want.at(i), got.at(i))) {
        return false;
      }
    }
  }
  return true;
}

std::uint64_t total_count(const std::vector<Finding>& findings) {
  return std::transform_reduce(findings.begin(), findings.end(), std::uint64_t{0}, std::plus{},
                               std::mem_fn(&Finding::count));
}

struct OpHypothesis {
  Cause cause;
  std::function<std::vector<Outputs>(const OpTrial&)> predict;
};

/// The values that the op's generator gives each attribute, where they are few.
std::map<std::string, std::set<std::string>> attribute_values(const Op& op) {
  std::map<std::string, std::set<std::string>> values;
  RandomDraw draw(0);
  for (int i = 0; i < 64; ++i) {
    for (const auto& [name, value] : all_attributes(op.draw(draw))) values[name].insert(value);
  }
  std::erase_if(values, [](const auto& entry) { return entry.second.size() > 8; });
  return values;
}

std::vector<OpHypothesis> hypotheses_for(const Op& op) {
  std::vector<OpHypothesis> list;
  for (const auto& [name, values] : attribute_values(op)) {
    for (const std::string& value : values) {
      list.push_back({{"wrong-attribute", fmt::format("computes the op as with {}={}", name, value)},
                      [&op, change = std::map<std::string, std::string>{{name, value}}](const OpTrial& t) {
                        try {
                          return std::vector{run_reference(op, t.c.with(change))};
                        } catch (const InputError&) {
                          return std::vector{t.expected};
                        }
                      }});
    }
  }
  list.push_back(
      {{"inexact-division", "gives what a quotient one ulp off would; --tolerance quotient allows that"},
       [&op](const OpTrial& t) { return with_quotient_errors(op, t.c, 1); }});
  list.push_back({{"inexact-division",
                   "gives what a quotient up to two ulps off would, as a multiply by the reciprocal does"},
                  [&op](const OpTrial& t) { return with_quotient_errors(op, t.c, 2); }});
  const auto swap_nibbles = [](Tensor& tensor) {
    for (std::byte& byte : tensor.bytes) byte = byte << 4 | byte >> 4;
  };
  list.push_back({{"packing", "swaps the nibbles of its output's bytes"}, [=](const OpTrial& t) {
                    Outputs swapped = t.expected;
                    for (auto& [name, tensor] : swapped)
                      tensor.format.is_integer() ? swap_nibbles(tensor) : void();
                    return std::vector{swapped, t.expected};
                  }});
  for (const Parameter& parameter : op.parameters) {
    if (parameter.kind != Parameter::tensor) continue;
    list.push_back({{"packing", fmt::format("reads the nibbles of {} swapped", parameter.name)},
                    [=, &op](const OpTrial& t) {
                      OpCase swapped = t.c;
                      Tensor& tensor = swapped.tensors.at(parameter.name);
                      if (tensor.format.is_integer() && tensor.format.bits <= 16) swap_nibbles(tensor);
                      const std::optional<OpTrial> trial = begin_trial(op, swapped);
                      return std::vector{trial ? trial->expected : t.expected};
                    }});
  }
  return list;
}

/// The cause that the class of the expected value suggests.
Cause cause_by_class(const Format& format, Code expected, Code actual) {
  const Code magnitude = expected & format.magnitude_mask();
  if (format.is_nan(expected)) return {"nan-handling", "gives a number where NaN is due"};
  if (!format.is_integer() && magnitude == 0 && (actual & format.magnitude_mask()) == 0)
    return {"signed-zero", "gives zero the wrong sign"};
  if (format.family == Family::floating && magnitude >> format.mantissa_bits == 0 &&
      (actual & format.magnitude_mask()) == 0)
    return {"subnormals-flushed", "flushes subnormal results to zero"};
  const bool is_at_the_limit =
      format.is_integer()
          ? expected == format.largest_code() || (format.is_signed && expected == format.sign_bit())
          : magnitude == format.largest_code() ||
                (format.has_infinity() && magnitude == format.infinity_code());
  if (is_at_the_limit) return {"overflow", "mishandles results at or past the largest value"};
  return {"unexplained", "is wrong in a way that fits no known fault"};
}

/// What one element says of its own cause.
Cause cause_at(const OpTrial& t, const Outputs& untouched, const WrongElement& wrong) {
  const std::string& name = *wrong.output;
  const Format& format = t.expected.at(name).format;
  const Code expected = t.expected.at(name).at(wrong.index);
  const Code actual = t.actual.at(name).at(wrong.index);
  if (untouched.at(name).at(wrong.index) != expected)
    return {"out-of-bounds", "changes elements that the op must leave alone"};
  // Inverting 127 gives 128, so an old value that is one step off is more likely a rounding.
  const bool is_one_step_off = steps_between(format, expected, actual) == 1U;
  if (actual == t.before.at(name).at(wrong.index) && !is_one_step_off)
    return {"unwritten", "leaves outputs unwritten"};
  Cause by_class = cause_by_class(format, expected, actual);
  if (is_one_step_off && (by_class.name == "overflow" || by_class.name == "unexplained"))
    return {"rounding", "is one step off"};
  return by_class;
}

Finding finding_at(const Cause& cause, const OpTrial& t, const WrongElement& wrong) {
  const Tensor& expected = t.expected.at(*wrong.output);
  Shape place(expected.shape.size());
  for (std::int64_t rest = wrong.index, axis = std::ssize(place); axis-- > 0; rest /= expected.shape[axis])
    place[axis] = rest % expected.shape[axis];
  return {.cause = cause.name,
          .message = cause.behaviour,
          .count = 0,
          .witness = {{"case", describe(t.c)},
                      {"at", *wrong.output + to_string(place)},
                      {"expected", show_code(expected.format, expected.at(wrong.index))},
                      {"actual", show_code(expected.format, t.actual.at(*wrong.output).at(wrong.index))}},
          .lanes = std::vector<std::uint64_t>(kLanes)};
}

std::vector<Finding> as_one(const std::vector<Finding>& findings, const Cause& cause) {
  Finding all = findings.front();
  for (const Finding& finding : std::span(findings).subspan(1)) {
    all.count += finding.count;
    std::ranges::transform(all.lanes, finding.lanes, all.lanes.begin(), std::plus{});
  }
  all.cause = cause.name;
  all.message = cause.behaviour;
  return {all};
}

}  // namespace

std::vector<Finding> classify_op(const Op& op, std::span<const OpTrial> trials, const Tolerance& tolerance) {
  std::vector<Finding> findings;
  std::set<std::string> met_in_no_class;
  std::int64_t furthest_from_end = 0;
  std::int64_t longest = 0;
  for (const OpTrial& t : trials) {
    const std::vector<WrongElement> wrong = wrong_elements(op, t, tolerance);
    if (wrong.empty()) continue;
    const Outputs untouched = untouched_outputs(op, t);
    for (const WrongElement& element : wrong) {
      const Cause cause = cause_at(t, untouched, element);
      auto finding = std::ranges::find(findings, cause.name, &Finding::cause);
      if (finding == findings.end()) finding = findings.insert(findings.end(), finding_at(cause, t, element));
      ++finding->count;
      ++finding->lanes[element.index % kLanes];
      const Tensor& want = t.expected.at(*element.output);
      const Code actual = t.actual.at(*element.output).at(element.index);
      if (cause_by_class(want.format, want.at(element.index), actual).name == "unexplained")
        met_in_no_class.insert(cause.name);
      const std::int64_t size = want.size();
      furthest_from_end = std::max(furthest_from_end, size - element.index);
      longest = std::max(longest, size);
    }
  }
  if (findings.empty()) return findings;

  std::ranges::sort(findings, comes_before);
  const auto wild = std::ranges::find(findings, "unexplained", &Finding::cause);
  const std::uint64_t wild_count = wild == findings.end() ? 0 : wild->count;
  // A stray write lands on other outputs too.
  if (findings.front().cause == "out-of-bounds")
    return as_one(findings, {"out-of-bounds", findings.front().message});
  if (wild_count > 0 && furthest_from_end <= std::int64_t{kLanes} && longest >= std::int64_t{8 * kLanes})
    return as_one(findings, {"position", fmt::format("is wrong only in the last {} elements of an output",
                                                     furthest_from_end)});
  if (const auto lanes = wild_count > 0 ? confined_lanes(as_one(findings, {}).front().lanes) : std::nullopt)
    return as_one(findings, {"position", "is wrong only in " + *lanes});

  // Some wrong outputs fit any class by chance: a wild one most of all, and any may land on its old value or
  // one step off.
  const std::uint64_t total = total_count(findings);
  std::erase_if(findings, [&](const Finding& f) {
    if (f.cause == "unexplained" || f.cause == "out-of-bounds") return false;
    // No other cause can account for those, and a waiver for one must not cover them.
    if (wild_count == 0 && met_in_no_class.contains(f.cause)) return false;
    return f.count < (f.cause == "unwritten" ? 1 : 4) * wild_count ||
           ((f.cause == "unwritten" || f.cause == "rounding") && 10 * f.count < total);
  });
  (wild_count > 0 ? *std::ranges::find(findings, "unexplained", &Finding::cause) : findings.front()).count +=
      total - total_count(findings);
  return findings;
}

std::vector<Finding> diagnose_op(const Op& op, std::span<const OpTrial> trials, const Tolerance& tolerance) {
  const std::vector<Finding> findings = classify_op(op, trials, tolerance);
  std::vector<Finding> best = findings;
  // A hypothesis must account for nine in ten, and the simpler wins unless the other leaves half as many.
  std::uint64_t most_left = total_count(findings) / 10 + 1;
  for (const OpHypothesis& hypothesis : findings.empty() ? std::vector<OpHypothesis>{} : hypotheses_for(op)) {
    std::vector<OpTrial> mended;
    const auto bears_out = [&](const OpTrial& t) {
      return mend_predicted(mended.emplace_back(t), hypothesis.predict(t));
    };
    if (most_left == 0 || !std::ranges::all_of(trials, bears_out)) continue;
    const std::vector<Finding> rest = classify_op(op, mended, tolerance);
    if (total_count(rest) >= most_left) continue;
    most_left = total_count(rest) / 2;
    best = as_one(findings, hypothesis.cause);
    best.front().count -= total_count(rest);
    best.insert(best.end(), rest.begin(), rest.end());
  }
  return best;
}

// One small case fits too many hypotheses to be diagnosed by itself, so the first cause is shown by any wrong
// value that is not one of the others.
std::optional<Finding> shown_by(const Op& op, const OpTrial& trial, const Tolerance& tolerance,
                                const Finding& finding, const std::vector<Finding>& causes) {
  for (const Finding& own : classify_op(op, {&trial, 1}, tolerance)) {
    if (own.cause == finding.cause ||
        (finding.cause == causes.front().cause && !has_cause(causes, own.cause)))
      return own;
  }
  return std::nullopt;
}

}  // namespace exactile
