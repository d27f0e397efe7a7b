#pragma once

#include <optional>

#include "properties/judge/subject.hpp"
#include "properties/judge/tolerance.hpp"

namespace exactile {

/// Memory between two pages that cannot be touched. It is shared with child processes.
class GuardedMemory {
 public:
  static constexpr std::size_t kGuardBytes = 1 << 16;  // a whole number of pages everywhere

  explicit GuardedMemory(std::size_t bytes);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  std::byte* begin() const { return begin_; }
  std::byte* end() const { return begin_ + size_; }

 private:
  std::size_t size_;
  std::byte* begin_ = nullptr;
};

/// The bytes on either side of a buffer in guarded memory, filled so that a write to them shows.
class RedZones {
 public:
  RedZones(const GuardedMemory& memory, std::span<std::byte> buffer);

  /// Throws a SubjectFault if they have changed.
  void check(std::string_view name) const;

 private:
  std::span<std::byte> before_;
  std::span<std::byte> after_;
};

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
