#include <fmt/format.h>

#include <algorithm>

#include "core/profile.hpp"
#include "properties/judge/judge.hpp"
#include "properties/suite/check.hpp"

namespace exactile {
namespace {

bool is_among(const Format& format, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, format.name) != 0;
}

/// The pairs that the default check takes in every mode and on every SIMD target. They reach every loop.
bool is_core(const Format& from, const Format& to) {
  if (from.name == "float32") return true;
  if (to.name == "float32") return !is_among(from, {"uint4", "uint8", "uint16"});
  return is_among(from, {"float64", "float16", "bfloat16", "int64", "float8_e4m3fn"}) &&
         is_among(to, {"float16", "quarter_f143", "float8_e4m3fn", "float8_e5m2", "hifloat8", "int8"});
}

Result judge_kernel(const Conversion& conversion, bool on_every_target, const SuiteOptions& options) {
  std::vector<Subject> kernels;
  std::vector<std::string> left_out;
  for (const SimdTarget& target : simd_targets()) {
    // A sweep of every target is for --full.
    const bool taken = &target == &best_simd_target() || options.full ||
                       (on_every_target && !(options.exhaustive && conversion.from().bits == 32));
    taken ? kernels.push_back(kernel_subject(conversion, target)) : left_out.push_back(target.name);
  }
  Result result = judge(conversion, kernels,
                        {.seed = options.seed,
                         .exhaustive = options.exhaustive,
                         .waivers = options.waivers,
                         .shard = options.shard,
                         .in_depth = false});
  if (!left_out.empty()) result.details["targets not run"] = fmt::format("{}", fmt::join(left_out, ", "));
  return result;
}

void add_kernel(Checks& checks, const ConversionRequest& request, bool in_default, bool on_every_target) {
  const auto run = [=](const SuiteOptions& options) {
    return judge_kernel(Conversion(request), on_every_target, options);
  };
  checks.push_back({Conversion(request).id(), {}, run, in_default, request.from.bits == 32});
}

/// Between two quarters only the difference of the scales enters the loops, but each scale is still met.
std::vector<ConversionRequest> every_scale(const ConversionRequest& request) {
  std::vector<ConversionRequest> requests;
  const auto add = [&](int from_scale, int to_scale) {
    requests.push_back(request);
    if (request.from.is_quarter) requests.back().from.scale = from_scale;
    if (request.to.is_quarter) requests.back().to.scale = to_scale;
  };
  for (int scale = kMinQuarterScale; scale <= kMaxQuarterScale; ++scale) {
    add(scale, kMinQuarterScale + kMaxQuarterScale - scale);
    if (request.from.is_quarter && request.to.is_quarter)
      add(scale, std::max(kMinQuarterScale, kMinQuarterScale + kMaxQuarterScale - scale - 1));
  }
  return requests;
}

void add_every_scale(Checks& checks, const ConversionRequest& request, bool in_default) {
  const auto run = [=](SuiteOptions options) {
    options.exhaustive = false;
    Result all{.evidence = {.kind = EvidenceKind::exhaustive}};
    for (const ConversionRequest& scaled : every_scale(request)) {
      if (!rounding_applies(scaled.from, scaled.to, scaled.rounding.value_or(Rounding::nearest_even)))
        continue;
      const Result one = judge_kernel(Conversion(scaled), false, options);
      all.subject = one.subject;
      all.details = one.details;
      all.evidence = {std::min(all.evidence.kind, one.evidence.kind), all.evidence.cases + one.evidence.cases,
                      all.evidence.unspecified + one.evidence.unspecified, one.evidence.seed};
      for (Finding finding : one.findings) {
        finding.message = one.id + " " + finding.message;
        all.findings.push_back(finding);
      }
    }
    all.conclude();
    return all;
  };
  checks.push_back({Conversion(request).id() + "/all-scales", {}, run, in_default});
}

void add_pair(Checks& checks, const Format& from, const Format& to) {
  const bool core = is_core(from, to);
  for (const Rounding rounding : all_of_enum<Rounding>()) {
    if (!rounding_applies(from, to, rounding)) continue;
    for (const bool saturate : {false, true}) {
      if (saturate && to.is_integer()) continue;  // these always do
      const bool is_default_mode = rounding == default_rounding(to);
      add_kernel(checks, {from, to, rounding, saturate}, core || (is_default_mode && !saturate), core);
      if (!from.is_quarter && !to.is_quarter) continue;
      const bool is_poplars = is_among(from.is_quarter ? to : from, {"float32", "float16"});
      add_every_scale(checks, {from, to, rounding, saturate}, is_poplars && is_default_mode);
    }
  }
  for (const int scale : {kMinQuarterScale, -7, 9, kMaxQuarterScale}) {
    if (core && from.is_quarter != to.is_quarter) {
      add_kernel(checks, {from.is_quarter ? from.scaled(scale) : from, to.is_quarter ? to.scaled(scale) : to},
                 true, true);
    }
  }
}

void add_profile(Checks& checks, const Profile& profile, const Format& from, const Format& to) {
  if (from == to || !profile.covers(from, to)) return;
  for (const Rounding rounding : profile.modes(from, to)) {
    const bool in_default =
        is_core(from, to) || profile.name == "glow" || (from.name == "int32" && to.name == "int8");
    add_kernel(checks, {from, to, rounding, false, profile.name}, in_default, false);
    if (profile.name == "ascend" || profile.name == "poplar-host")
      add_kernel(checks, {from, to, rounding, true, profile.name}, in_default, false);
  }
}

}  // namespace

void add_conversion_checks(Checks& checks) {
  for (const Format& from : all_formats()) {
    for (const Format& to : all_formats()) {
      add_pair(checks, from, to);
      for (const Profile& profile : all_profiles()) add_profile(checks, profile, from, to);
    }
  }
}

}  // namespace exactile
