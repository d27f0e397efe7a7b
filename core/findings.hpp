#pragma once

#include <span>

#include "core/result.hpp"

// Shared by the judges and the merge: what a finding looks like must not depend on whether it was merged.

namespace exactile {

bool has_cause(std::span<const Finding> findings, std::string_view cause);

constexpr std::size_t kMaxRanges = 64;

/// Cuts the list of ranges to `kMaxRanges`, and records that.
void limit_ranges(Finding& finding);

/// The order of a result's findings: the most frequent first.
bool comes_before(const Finding& a, const Finding& b);

/// The least of these is a finding's witness.
Code magnitude_of(const Format& format, Code code);

/// Sets the detail that says in one line what a conversion's findings amount to.
void summarise(Result& result);

/// The detail that marks a result as one shard's part of a sweep of 2^32 inputs.
constexpr const char* kSweptPart = "part swept";
/// The detail that counts the values that only a tolerance let through.
constexpr const char* kTolerated = "tolerated";

}  // namespace exactile
