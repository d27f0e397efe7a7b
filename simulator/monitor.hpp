#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/clocks.hpp"
#include "simulator/diagnostic.hpp"
#include "simulator/shadow.hpp"

namespace exactile {

constexpr std::byte kPoison{0xA5};
/// Poisoned bytes on each side of a local buffer: the widest vector that a SIMD loop could overrun by.
constexpr std::int64_t kRedZone = 64;

/// Checks every access of each launch, a core at a time.
class Monitor {
 public:
  explicit Monitor(const Machine& machine, bool record_trace = false);

  SimulationReport& report() { return report_; }
  Clocks& clocks() { return clocks_; }

  /// An input may not be written. An output's footprint must be written exactly once, and nothing else.
  int add_global(std::string_view name, const Buffer& buffer, Use use, Contents contents,
                 std::vector<ByteRange> footprint = {});
  /// `buffer` has a red zone on each side.
  int add_local(std::string_view name, const Buffer& buffer, Use use, Where where);

  void begin_launch(std::int64_t cores, std::vector<std::string> agents);
  void begin_core(std::int64_t core);
  void end_core();
  void end_launch();

  /// These return false if the region is out of bounds; what lies inside the buffer is still recorded.
  bool read(int agent, const Buffer& buffer, const Region& region, std::int64_t alignment, Where where);
  bool write(int agent, const Buffer& buffer, const Region& region, std::int64_t alignment, Where where,
             Contents contents = Contents::written);
  /// The buffer's contents become undefined, as when a queue hands it out again.
  void forget(const Buffer& buffer);

  /// Whether the buffer is in the memory that the access can reach: the core's own, or else global memory.
  void check_memory(int agent, const Buffer& buffer, bool is_due_local, bool is_write, Where where);
  void check_field(int agent, std::string_view name, std::int64_t value, std::int64_t limit, Where where);
  void spend(int agent, const char* activity, double cycles);

  /// A fault that has no buffer.
  void complain(Fault fault, const std::string& message);
  /// "worker 2 at kernel.cpp:31"
  std::string party(int agent, Where where) const;

 private:
  struct Tracked {
    std::string name;
    Buffer buffer;
    Use use;  // an input's reads cannot race, so it needs no shadow
    Shadow shadow;
    std::vector<ByteRange> footprint;
    std::optional<Where> allocated;  // for a local buffer
  };

  Tracked& track(std::string_view name, const Buffer& buffer, Use use, Contents contents);
  std::span<const Tracked> locals() const { return std::span(buffers_).first(live_).subspan(globals_); }
  Tracked& tracked_of(const Buffer& buffer);
  bool is_concurrent(const Access& earlier, int agent) const;
  Access access_by(int agent, Where where) const;
  std::string party(const Access& access) const;
  template <class Describe>
  [[gnu::cold, gnu::noinline]] void complain(Fault fault, std::int64_t core, const Tracked* buffer,
                                             ByteRange range, Describe describe);

  bool check_placement(const Access& access, const Tracked& tracked, const Region& region,
                       std::int64_t alignment, bool is_write);
  void check_race(const Tracked& tracked, ByteRange range, const Access& earlier, const char* earlier_verb,
                  const Access& access, const char* verb);
  void write_block(Tracked& tracked, ByteRange range, const Access& access, Contents contents);
  void check_poison(const Tracked& tracked, ByteRange range);
  void check_footprint(const Tracked& tracked);
  void check_capacity();

  Machine machine_;
  bool record_trace_;
  SimulationReport report_;
  Clocks clocks_{0};
  Opening opening_;                                 // the current core's
  std::array<int, kMaxWorkers + 1> events_kept_{};  // in it, by agent
  std::vector<Tracked> buffers_;  // the globals, the current core's, and then spares that keep their memory
  std::size_t globals_ = 0;
  std::size_t live_ = 0;
  std::int64_t core_ = -1;
  double launch_start_ = 0;   // launches follow one another
  Opening earlier_launches_;  // the slowest core of each
};

}  // namespace exactile
