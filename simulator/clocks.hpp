#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "simulator/machine.hpp"

namespace exactile {

/// Happens-before and estimated time for the *agents* of one core: its workers, or its pipes.
/// Races are decided by the first alone.
class Clocks {
 public:
  using Times = std::array<std::int64_t, kMaxWorkers + 1>;

  /// What an agent has learnt: how many operations of each agent are complete, and the cycle it has reached.
  struct Knowledge {
    Times complete{};
    double cycle = 0;
  };

  explicit Clocks(std::size_t agents) : known_(agents) {}

  /// Times go on rising, so what the last core's agents knew orders nothing on the next.
  void next_core() {
    for (Knowledge& own : known_) own.cycle = 0;
  }

  /// Starts the agent's next operation. On a pipe, it may overlap the one before.
  void begin_operation(int agent, bool after_own_earlier_ones) {
    if (after_own_earlier_ones) known_[agent].complete[agent] = issued_[agent] + 1;
    ++issued_[agent];
  }
  std::int64_t time(int agent) const { return issued_[agent]; }
  bool has_seen(int agent, int other, std::int64_t time) const {
    return std::max(known_[agent].complete[other], before_barrier_[other]) >= time;
  }

  /// What the agent can tell others once its operations so far have finished.
  Knowledge release(int agent) const {
    Knowledge knowledge = known_[agent];
    knowledge.complete[agent] = issued_[agent];
    return knowledge;
  }
  void acquire(int agent, const Knowledge& knowledge) {
    Knowledge& own = known_[agent];
    for (std::size_t i = 0; i < known_.size(); ++i)
      own.complete[i] = std::max(own.complete[i], knowledge.complete[i]);
    own.cycle = std::max(own.cycle, knowledge.cycle);
  }
  /// Every agent waits for every other.
  void barrier() {
    before_barrier_ = issued_;
    const double last = last_cycle();
    for (Knowledge& own : known_) own.cycle = last;
  }

  double& cycle(int agent) { return known_[agent].cycle; }
  double last_cycle() const {
    double last = 0;
    for (const Knowledge& own : known_) last = std::max(last, own.cycle);
    return last;
  }

 private:
  std::vector<Knowledge> known_;
  Times issued_{};
  Times before_barrier_{};
};

}  // namespace exactile
