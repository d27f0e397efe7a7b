#include "properties/ops/picture.hpp"

#include "core/tests/support.hpp"
#include "simulator/monitor.hpp"
#include "simulator/tile.hpp"

namespace exactile {
namespace {

/// Launches tiles with one worker, which takes `steps(tile)` steps of 10 cycles and holds as many words.
SimulationRecord picture_of_steps(std::int64_t tiles, std::int64_t (*steps)(std::int64_t)) {
  Setting setting{find_machine("ipu-mk2")};
  setting.machine.workers = 1;
  Monitor monitor(setting.machine);
  Device device(setting.machine, &monitor);
  const std::vector<std::byte> bytes(2048);
  const Buffer tensor = device.input("tensor", bytes);
  launch_tiles(device, tiles, [&](Tile& tile) {
    tile.map_input("words", tensor, {0, 8 * steps(tile.index())});
    tile.compute_set([&](Worker& worker) {
      for (std::int64_t step = 0; step < steps(tile.index()); ++step) worker.spend("step", 10);
    });
  });
  return picture_of(monitor.report(), setting);
}

TEST(Pictures, JoinEqualCoresAndFollowTheSlowestAndFullest) {
  const SimulationRecord record =
      picture_of_steps(1000, [](std::int64_t tile) -> std::int64_t { return tile == 7 ? 3 : 1; });
  ASSERT_EQ(record.work.size(), 3);
  EXPECT_EQ(record.work[0].cores, 7);
  EXPECT_EQ(record.work[1].busy_cycles[0], 30);
  EXPECT_EQ(record.work[2].cores, 992);
  EXPECT_EQ(record.buffers.at(0).bytes, 24);
  ASSERT_EQ(record.timeline.size(), 3);
  EXPECT_EQ(record.timeline[2].start, 20);
  EXPECT_EQ(record.timeline_cycles, 30);
}

TEST(Pictures, StaySmallAndKeepThePeak) {
  const SimulationRecord record = picture_of_steps(130, [](std::int64_t tile) { return tile + 1; });
  ASSERT_EQ(record.work.size(), 44);
  EXPECT_EQ(record.work.front().busy_cycles[0], 30);
  EXPECT_EQ(record.work.back().cores, 1);
  EXPECT_EQ(record.work.back().busy_cycles[0], 1300);
  EXPECT_EQ(record.timeline.size(), Opening::kKeptOfEachAgent);
  EXPECT_EQ(record.timeline_cycles, 10 * Opening::kKeptOfEachAgent);
}

}  // namespace
}  // namespace exactile
