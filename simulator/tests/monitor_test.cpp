#include "simulator/monitor.hpp"

#include "core/codes.hpp"
#include "core/random.hpp"
#include "core/tests/support.hpp"
#include "simulator/tile.hpp"

namespace exactile {
namespace {

constexpr std::int64_t kBytes = 48;

/// The oracle: what a tile's monitor must say, kept for each byte, with nothing merged or pruned.
class NaiveMonitor {
 public:
  void access(int worker, bool is_write, const Region& region) {
    if (!region.fits({nullptr, kBytes}))
      faults.insert(is_write ? Fault::out_of_bounds_write : Fault::out_of_bounds_read);
    for (std::int64_t block = 0; block < region.count; ++block) {
      const std::int64_t start = region.offset + block * region.pitch;
      for (std::int64_t at = start; at < std::min(start + region.length, kBytes); ++at)
        touch(worker, is_write, at);
    }
  }
  void end_compute_set() {
    readers_ = {};
    writers_ = {};
  }
  void finish() {
    if (std::ranges::count(written_, false) > 0) faults.insert(Fault::never_written);
  }

  std::set<Fault> faults;

 private:
  void touch(int worker, bool is_write, std::int64_t at) {
    const unsigned others = ~(1U << worker);
    unsigned rivals = is_write ? readers_.at(at) : writers_.at(at);
    for (std::int64_t byte = at / 4 * 4; is_write && byte < at / 4 * 4 + 4; ++byte)
      rivals |= writers_.at(byte);
    if ((rivals & others) != 0) faults.insert(Fault::race);
    if (written_.at(at) == is_write)
      faults.insert(is_write ? Fault::written_twice : Fault::uninitialised_read);
    (is_write ? writers_ : readers_).at(at) |= ~others;
    written_.at(at) = written_.at(at) || is_write;
  }

  std::array<unsigned, kBytes> readers_{};
  std::array<unsigned, kBytes> writers_{};
  std::array<bool, kBytes> written_{};
};

/// Mostly sound: writes go on from the last one, and reads are of what is written.
Region random_region(Random& random, bool is_write, std::int64_t& frontier) {
  if (random.between(0, 19) == 0)
    return {random.between(0, kBytes), random.between(1, 6), random.between(1, 3), random.between(6, 12)};
  if (!is_write) return {random.between(0, frontier / 2), frontier / 4};
  const std::int64_t length = std::min(
      kBytes - frontier, random.between(0, 9) == 0 ? random.between(1, 9) : 4 * random.between(1, 4));
  return {std::exchange(frontier, frontier + length), length};
}

TEST(Monitor, AgreesWithOneThatTracksEveryByte) {
  const Machine machine = find_machine("ipu-mk2");
  Random random(1);
  std::set<std::set<Fault>> outcomes;
  for (int program = 0; program < 20'000; ++program) {
    Monitor monitor(machine);
    Device device(machine, &monitor);
    NaiveMonitor naive;
    Bytes out(kBytes);
    const Buffer global = device.output("out", out);
    launch_tiles(device, 1, [&](Tile& tile) {
      const Buffer local = tile.map_output("out", global, {0, kBytes});
      std::int64_t frontier = 0;
      for (int set = 0; set < 4; ++set) {
        tile.compute_set([&](Worker& worker) {
          while (random.between(0, 2) == 0) {
            const bool is_write = random.between(0, 3) > set / 2;
            const Region region = random_region(random, is_write, frontier);
            if (region.empty()) continue;
            naive.access(worker.index(), is_write, region);
            is_write ? worker.write(local, region) : worker.read(local, region);
          }
        });
        naive.end_compute_set();
      }
    });
    naive.finish();
    std::set<Fault> found;
    for (const auto& [fault, count] : monitor.report().fault_counts) found.insert(fault);
    ASSERT_EQ(found, naive.faults) << "program " << program;
    outcomes.insert(found);
  }
  EXPECT_TRUE(outcomes.contains({}) && outcomes.contains({Fault::race}));
  EXPECT_GT(outcomes.size(), 20);
}

TEST(Shadow, AgreesWithAnArrayOverManyPages) {
  constexpr std::int64_t kSize = 5000;
  Random random(2);
  Shadow shadow;
  shadow.reset(kSize, Contents::undefined);
  std::vector<std::int64_t> times(kSize);
  for (std::int64_t time = 1; time < 20'000; ++time) {
    const std::int64_t begin = random.between(0, kSize - 1);
    const std::int64_t end = std::min(kSize, begin + random.between(1, time % 500 == 0 ? 1000 : 4));
    std::int64_t seen = begin;
    const auto look = [&](std::int64_t from, std::int64_t to, const Shadow::Segment& segment) {
      ASSERT_EQ(from, seen);
      for (; seen < to; ++seen) ASSERT_EQ(segment.write.time, times[seen]);
    };
    if (time % 3 == 0) shadow.inspect(begin, end, look);
    if (time % 3 == 1) shadow.update(begin, end, look);
    if (time % 3 == 2) {
      shadow.overwrite(begin, end, Contents::written, {.time = time}, look);
      std::fill(times.begin() + begin, times.begin() + end, time);
    }
    ASSERT_EQ(seen, end);
  }
}

TEST(Machines, ComeFromTomlInAnyCase) {
  const Machine machine =
      parse_machine("Family = 'Ascend'\r\ncores = 3\r\nMEMORY = 4096.0\r\ncopy-cycles = 12.5\r\n", "mine");
  EXPECT_EQ(std::tuple(machine.name, machine.family, machine.cores, machine.memory, machine.copy_cycles),
            std::tuple("mine", MachineFamily::ascend, 3, 4096, 12.5));
  EXPECT_EQ(machine_toml(parse_machine(machine_toml(machine), "other")), machine_toml(machine));
}

TEST(Machines, AreRefusedWithTheCause) {
  EXPECT_THAT([] { parse_machine("family = 'ipu'\ncores = 3", "m"); }, IsRefused("'memory' is missing"));
  EXPECT_THAT([] { parse_machine("family = 'ipu'\ncores = 0\nmemory = 9", "m"); },
              IsRefused("'cores' must be a whole number from 1"));
  EXPECT_THAT([] { parse_machine("tiles = 3", "m"); }, IsRefused("unknown key 'tiles'"));
  EXPECT_THAT([] { parse_machine("\ncores = = 3", "m"); }, IsRefused("line 2"));
  EXPECT_THAT([] { find_machine("ipu-mk3"); }, IsRefused("choose from"));
}

}  // namespace
}  // namespace exactile
