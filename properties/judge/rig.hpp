#pragma once

#include <optional>

#include "properties/judge/guarded_memory.hpp"
#include "properties/judge/subject.hpp"
#include "properties/judge/tolerance.hpp"

namespace exactile {

/// Where a call's buffers lie: how many elements before the closing guard page each one ends.
struct Placement {
  static constexpr int kAtStart = -1;  // right after the opening guard page instead
  int in = 0;
  int out = 0;
};

/// One call's elements, with the outputs once it has run.
struct Call {
  Observations elements;
  Placement placement;
};

/// Calls a subject on guarded, poisoned buffers.
class Rig {
 public:
  static constexpr std::size_t kMaxElements = (1 << 20) + 256;

  Rig(const Conversion& conversion, const Subject& subject, Tolerance tolerance = {});

  const Conversion& conversion() const { return conversion_; }
  const Subject& subject() const { return subject_; }
  const Tolerance& tolerance() const { return tolerance_; }

  /// Fills in each `actual`. Throws a SubjectFault for a crash, a stray write or an output left unwritten.
  void run(std::span<Observation> elements, Placement placement = {});
  /// The same, but returns the fault.
  std::optional<SubjectFault> attempt(Call& call);

  // For callers that fill and check the buffers themselves.
  Elements buffers(std::size_t count, Placement placement = {}) const;
  void call(const Elements& elements) const { call_(elements); }

 private:
  void call_with_fill(std::span<const Observation> elements, const Elements& buffers, Code flip);

  const Conversion& conversion_;
  const Subject& subject_;
  Tolerance tolerance_;
  GuardedMemory in_;
  GuardedMemory out_;
  std::vector<std::uint32_t> random_;
  ConvertCall call_;
};

}  // namespace exactile
