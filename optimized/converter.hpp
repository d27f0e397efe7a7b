#pragma once

#include <vector>

#include "core/conversion.hpp"
#include "optimized/simd/shortcut.hpp"
#include "optimized/simd/streaming.hpp"

namespace exactile {

/// A conversion's SIMD loops, ready to run on the calling thread. Build one once, and call it from any
/// thread.
class Converter {
 public:
  explicit Converter(const Conversion& conversion, const SimdTarget& target = best_simd_target());
  /// For a kernel's own cast, which needs none of a conversion's checks.
  Converter(const Cast& cast, const SimdTarget& target);

  /// Touches exactly `count` elements of each buffer, and the two must not overlap. Stochastic rounding needs
  /// `random`.
  void operator()(const Elements& elements) const;

  int in_bytes() const { return in_bytes_; }
  int out_bytes() const { return out_bytes_; }
  bool needs_random_bits() const { return needs_random_bits_; }
  /// Which loop does the last step: instruction, table, widen, halve, fold, narrow, powers or general.
  std::string_view path() const { return loops_.back().path; }
  bool has_shortcut() const { return shortcut_.run != nullptr; }
  /// Whether it runs the cast's `core_program` and nothing else, so that a proof of that is about this.
  bool runs_core_program() const { return loops_.size() == 1 && path() != "instruction" && !has_shortcut(); }

 private:
  Elements part(const Elements& all, std::size_t first, std::size_t count) const;
  void run_streaming(const Elements& elements) const;
  void run_blocks(const Elements& elements) const;
  void run_loops(const Elements& elements) const;

  Shortcut shortcut_;
  std::vector<CastLoop> loops_;
  StreamLines stream_;
  int in_bytes_;
  int out_bytes_;
  bool needs_random_bits_;
};

}  // namespace exactile
