#pragma once

#include <functional>

#include "simulator/device.hpp"

namespace exactile {

/// One of a tile's hardware threads, within a compute set.
class Worker : public Agent {
 public:
  Worker(Core& core, int index) : Agent(core, index, Reach::core) {}

  /// Adds to the estimate. Workers share the tile's cycles in turn, so each of these is several of the
  /// tile's.
  void spend(const char* activity, double worker_cycles);
};

/// An IPU tile: slices of tensors are mapped into its memory, and its workers run compute sets on them.
class Tile {
 public:
  explicit Tile(Core& core) : core_(core), supervisor_(core, static_cast<int>(core.machine().workers)) {}

  std::int64_t index() const { return core_.index(); }

  Buffer map_input(std::string_view name, const Buffer& tensor, const Region& slice,
                   Where where = Where::current());
  /// The workers must write every byte of an output exactly once.
  Buffer map_output(std::string_view name, const Buffer& tensor, const Region& slice,
                    Where where = Where::current());
  Buffer map_in_place(std::string_view name, const Buffer& tensor, const Region& slice,
                      Where where = Where::current());

  /// Runs `vertex` on every worker. Nothing orders workers within a compute set; everything is ordered around
  /// it.
  void compute_set(const std::function<void(Worker&)>& vertex, double supervisor_cycles = 0);

  /// Sends the outputs back to their tensors.
  void finish();

 private:
  struct Output {
    Buffer local;
    Buffer tensor;
    Region slice;
    Where where;
  };

  Buffer map(std::string_view name, const Buffer& tensor, const Region& slice, bool is_input, bool is_output,
             Where where);

  Core& core_;
  Agent supervisor_;
  std::vector<Output> outputs_;
};

/// Runs `kernel` on the first `tiles` tiles.
void launch_tiles(Device& device, std::int64_t tiles, const std::function<void(Tile&)>& kernel);

}  // namespace exactile
