#include "simulator/tile.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "simulator/monitor.hpp"

namespace exactile {

void Worker::spend(const char* activity, double worker_cycles) {
  if (Monitor* monitor = core().monitor()) {
    monitor->spend(index(), activity, worker_cycles * static_cast<double>(core().machine().workers));
  }
}

Buffer Tile::map_input(std::string_view name, const Buffer& tensor, const Region& slice, Where where) {
  return map(name, tensor, slice, true, false, where);
}

Buffer Tile::map_output(std::string_view name, const Buffer& tensor, const Region& slice, Where where) {
  return map(name, tensor, slice, false, true, where);
}

Buffer Tile::map_in_place(std::string_view name, const Buffer& tensor, const Region& slice, Where where) {
  return map(name, tensor, slice, true, true, where);
}

Buffer Tile::map(std::string_view name, const Buffer& tensor, const Region& slice, bool is_input,
                 bool is_output, Where where) {
  require(slice.count == 1, "the slice for {} has {} blocks; a tile maps one at a time", name, slice.count);
  if (core_.uses_views()) return {tensor.data + slice.offset, slice.length};
  const Buffer local = core_.allocate(name, slice.length, is_output ? Use::output : Use::input, where);
  if (is_input) {
    if (Monitor* monitor = core_.monitor(); monitor != nullptr && is_output) {
      monitor->clocks().begin_operation(supervisor_.index(), true);
      monitor->write(supervisor_.index(), local, {0, local.size}, 1, where, Contents::given);
    }
    std::copy_n(supervisor_.read(tensor, slice, 1, where), local.size, local.data);
  }
  if (is_output) outputs_.push_back({local, tensor, slice, where});
  return local;
}

void Tile::compute_set(const std::function<void(Worker&)>& vertex, double supervisor_cycles) {
  Monitor* monitor = core_.monitor();
  if (monitor != nullptr) {
    if (supervisor_cycles > 0) monitor->spend(supervisor_.index(), "start workers", supervisor_cycles);
    monitor->clocks().barrier();
  }
  for (int index = 0; index < core_.machine().workers; ++index) {
    if (monitor != nullptr) monitor->clocks().begin_operation(index, true);
    Worker worker(core_, index);
    vertex(worker);
  }
  if (monitor != nullptr) monitor->clocks().barrier();
}

void Tile::finish() {
  if (Monitor* monitor = core_.monitor()) monitor->clocks().begin_operation(supervisor_.index(), true);
  for (const auto& [local, tensor, slice, where] : outputs_) {
    std::copy_n(local.data, local.size, supervisor_.write(tensor, slice, 1, where));
  }
}

void launch_tiles(Device& device, std::int64_t tiles, const std::function<void(Tile&)>& kernel) {
  const auto agents = [&] {
    std::vector<std::string> names;
    names.reserve(device.machine().workers + 1);
    for (int worker = 0; worker < device.machine().workers; ++worker)
      names.push_back("worker " + std::to_string(worker));
    names.emplace_back("supervisor");
    return names;
  };
  device.launch(tiles, agents, [&](Core& core) {
    Tile tile(core);
    kernel(tile);
    tile.finish();
  });
}

}  // namespace exactile
