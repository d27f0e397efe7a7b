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

/// Checks every access of one launch, a core at a time.
class Monitor {
 public:
  explicit Monitor(const Machine& machine, bool record_trace = false);

  SimulationReport& report() { return report_; }
  Clocks& clocks() { return clocks_; }

  /// An input has no footprint and may not be written. An output's must be written exactly once.
  int add_global(std::string name, const Buffer& buffer, std::optional<std::vector<ByteRange>> footprint,
                 Contents contents);
  /// `buffer` has a red zone on each side.
  int add_local(std::string name, const Buffer& buffer, Use use, Where where);

  void begin_launch(std::vector<std::string> agents);
  void begin_core(std::int64_t core);
  void end_core();
  void end_launch();

  /// These return false if the region is out of bounds; what lies inside the buffer is still recorded.
  bool read(int agent, const Buffer& buffer, const Region& region, std::int64_t alignment, Where where);
  bool write(int agent, const Buffer& buffer, const Region& region, std::int64_t alignment, Where where,
             Contents contents = Contents::written);
  /// The buffer's contents become undefined, as when a queue hands it out again.
  void forget(const Buffer& buffer);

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
    Shadow shadow;
    std::optional<std::vector<ByteRange>> footprint;
    std::optional<Where> allocated;  // for a local buffer
    bool is_read_only = false;       // so its reads cannot race, and need no record
  };

  bool is_concurrent(const Access& earlier, int agent) const;
  Access access_by(int agent, Where where) const;
  std::string party(const Access& access) const;
  template <class Describe>
  void complain(Fault fault, std::int64_t core, const Tracked* buffer, ByteRange range, Describe describe);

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
  std::pmr::unsynchronized_pool_resource pool_;
  std::vector<Tracked> buffers_;  // the globals, then the current core's
  std::size_t globals_ = 0;
  std::int64_t core_ = -1;
  double launch_start_ = 0;   // launches follow one another
  Opening earlier_launches_;  // the slowest core of each
};

}  // namespace exactile
