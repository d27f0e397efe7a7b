#include <cstring>

#include "core/codes.hpp"
#include "core/tests/support.hpp"
#include "simulator/monitor.hpp"
#include "simulator/tile.hpp"
#include "simulator/vector_core.hpp"

// Each kernel is wrong on purpose when `wrong` is set, and is its own repaired twin when it is not.

namespace exactile {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using enum Pipe;

constexpr std::int64_t kBytes = 192;

struct Memory {
  Buffer in;
  Buffer out;
};

using Launcher = std::function<void(Device&, const Memory&, bool wrong)>;

SimulationReport simulate(const char* machine_name, const Launcher& launch, bool wrong) {
  const Machine machine = find_machine(machine_name);
  Monitor monitor(machine);
  Device device(machine, &monitor);
  const Bytes in(kBytes, std::byte{7});
  Bytes out(2 * kBytes);
  launch(device, {device.input("in", in), device.in_place("out", out, {{0, kBytes}})}, wrong);
  return monitor.report();
}

/// Returns the diagnostic's message.
std::string expect_fault(const char* machine, Fault fault, const Launcher& launch) {
  for (const Diagnostic& diagnostic : simulate(machine, launch, false).diagnostics)
    ADD_FAILURE() << "the twin: " << diagnostic.message;
  const std::vector<Diagnostic> found = simulate(machine, launch, true).diagnostics;
  const auto diagnostic = std::ranges::find(found, fault, &Diagnostic::fault);
  EXPECT_NE(diagnostic, found.end()) << "no " << name_of(fault);
  return diagnostic == found.end() ? "" : diagnostic->message;
}

/// One tile, whose workers get the mapped input and output.
std::string on_tile(Fault fault, const std::function<void(Worker&, const Memory&, bool wrong)>& vertex) {
  return expect_fault("ipu-mk1", fault, [&](Device& device, const Memory& global, bool wrong) {
    launch_tiles(device, 1, [&](Tile& tile) {
      const Memory local{tile.map_input("x", global.in, {0, kBytes}),
                         tile.map_output("y", global.out, {0, kBytes})};
      tile.compute_set([&](Worker& worker) { vertex(worker, local, wrong); });
    });
  });
}

Region share_of(const Worker& worker) { return {worker.index() * std::int64_t{32}, 32}; }

TEST(TileFaults, OutOfBoundsRead) {
  EXPECT_THAT(on_tile(Fault::out_of_bounds_read,
                      [](Worker& w, const Memory& m, bool wrong) {
                        w.read(m.in, {share_of(w).offset, wrong ? 36 : 32});
                        w.write(m.out, share_of(w));
                      }),
              AllOf(HasSubstr("core 0, x bytes [192, 196): worker 5 at faults_test.cpp:")));
}

TEST(TileFaults, OutOfBoundsWrite) {
  on_tile(Fault::out_of_bounds_write, [](Worker& w, const Memory& m, bool wrong) {
    std::memset(w.write(m.out, {share_of(w).offset + (wrong ? 8 : 0), 32}), 0, 32);
  });
}

TEST(TileFaults, OverrunOfASpanOrOfTheBuffer) {
  for (const int culprit : {2, 5}) {
    EXPECT_THAT(on_tile(Fault::overrun,
                        [&](Worker& w, const Memory& m, bool wrong) {
                          std::memset(w.write(m.out, share_of(w)), 0,
                                      wrong && w.index() == culprit ? 40 : 32);
                        }),
                HasSubstr(fmt::format("worker {} at", culprit)));
  }
}

TEST(TileFaults, ANegativeCountOfBlocks) {
  on_tile(Fault::out_of_bounds_read, [](Worker& w, const Memory& m, bool wrong) {
    w.read(m.in, {64, 8, wrong ? -1 : 1, 16});
    w.write(m.out, share_of(w));
  });
}

TEST(TileFaults, AWorkerReadsATensorThatIsNotMapped) {
  expect_fault("ipu-mk1", Fault::out_of_bounds_read, [](Device& device, const Memory& global, bool wrong) {
    launch_tiles(device, 1, [&](Tile& tile) {
      const Buffer x = wrong ? global.in : tile.map_input("x", global.in, {0, kBytes});
      const Buffer y = tile.map_output("y", global.out, {0, kBytes});
      tile.compute_set([&](Worker& w) { std::memcpy(w.write(y, share_of(w)), w.read(x, share_of(w)), 32); });
    });
  });
}

TEST(TileFaults, ASliceOfSeveralBlocksIsRefused) {
  const auto launch = [](Device& device, const Memory& global, bool) {
    launch_tiles(device, 1, [&](Tile& tile) { tile.map_output("y", global.out, {0, 32, 6, 32}); });
  };
  EXPECT_THAT([&] { simulate("ipu-mk1", launch, true); }, IsRefused("6 blocks"));
}

TEST(TileFaults, OnlyTheEndOfALaunchOrdersTwoTiles) {
  expect_fault("ipu-mk1", Fault::race, [](Device& device, const Memory& global, bool wrong) {
    const auto produce = [&](Tile& tile) {
      const Buffer y = tile.map_output("y", global.out, {0, kBytes});
      tile.compute_set([&](Worker& w) { w.write(y, share_of(w)); });
    };
    const auto consume = [&](Tile& tile) { tile.map_input("y", global.out, {0, kBytes}); };
    launch_tiles(device, wrong ? 2 : 1,
                 [&](Tile& tile) { tile.index() == 0 ? produce(tile) : consume(tile); });
    launch_tiles(device, 2, consume);
  });
}

TEST(TileFaults, Misaligned) {
  on_tile(Fault::misaligned, [](Worker& w, const Memory& m, bool wrong) {
    w.read(m.in, {wrong ? 4 : 8, 8}, 8);
    w.write(m.out, share_of(w));
  });
}

TEST(TileFaults, UninitialisedRead) {
  on_tile(Fault::uninitialised_read, [](Worker& w, const Memory& m, bool wrong) {
    w.read(wrong ? m.out : m.in, share_of(w));
    w.write(m.out, share_of(w));
  });
}

TEST(TileFaults, WrittenTwice) {
  on_tile(Fault::written_twice, [](Worker& w, const Memory& m, bool wrong) {
    for (int pass = 0; pass < (wrong ? 2 : 1); ++pass) w.write(m.out, share_of(w));
  });
}

TEST(TileFaults, NeverWritten) {
  EXPECT_THAT(on_tile(Fault::never_written,
                      [](Worker& w, const Memory& m, bool wrong) {
                        w.write(m.out, {share_of(w).offset, wrong && w.index() == 5 ? 28 : 32});
                      }),
              HasSubstr("y bytes [188, 192)"));
}

TEST(TileFaults, TwoWorkersInOneWord) {
  const std::string message = on_tile(Fault::race, [](Worker& w, const Memory& m, bool wrong) {
    const std::int64_t cut = wrong ? 98 : 96;
    if (w.index() < 2) w.write(m.out, w.index() == 0 ? Region{0, cut} : Region{cut, kBytes - cut});
  });
  EXPECT_THAT(message,
              AllOf(HasSubstr("bytes [96, 100)"), HasSubstr("worker 0 at"), HasSubstr("worker 1 at")));
}

TEST(TileFaults, RepeatCountPastTheLimit) {
  on_tile(Fault::field_overflow, [](Worker& w, const Memory& m, bool wrong) {
    w.field("the repeat count", wrong ? 4096 : 4095, find_machine("ipu-mk1").repeat_limit);
    w.write(m.out, share_of(w));
  });
}

TEST(TileFaults, ReadingANeighboursResultNeedsAnotherComputeSet) {
  expect_fault("ipu-mk2", Fault::race, [](Device& device, const Memory& global, bool wrong) {
    launch_tiles(device, 1, [&](Tile& tile) {
      const Buffer y = tile.map_output("y", global.out, {0, kBytes});
      const auto read_first = [&](Worker& w) { w.read(y, {0, 4}); };
      tile.compute_set([&](Worker& w) {
        w.write(y, share_of(w));
        if (wrong) read_first(w);
      });
      tile.compute_set(read_first);
    });
  });
}

/// Copies one range of the input to the output through the UB.
void copy_through(VectorCore& core, const Memory& m, std::int64_t from, std::int64_t to,
                  std::int64_t length) {
  const Buffer ub = core.allocate("ub", length);
  core.load_padded({ub, 0, m.in, from, length});
  core.set_flag(mte2, mte3, 0);
  core.wait_flag(mte2, mte3, 0);
  core.store_padded({ub, 0, m.out, to, length});
}

std::string on_cores(Fault fault, std::int64_t cores,
                     const std::function<void(VectorCore&, const Memory&, bool wrong)>& kernel) {
  return expect_fault("ascend-950", fault, [&](Device& device, const Memory& global, bool wrong) {
    launch_vector_cores(device, cores, [&](VectorCore& core) { kernel(core, global, wrong); });
  });
}

/// One core, which also writes the output properly.
std::string on_core(Fault fault, const std::function<void(VectorCore&, const Memory&, bool wrong)>& kernel) {
  return on_cores(fault, 1, [&](VectorCore& core, const Memory& m, bool wrong) {
    copy_through(core, m, 0, 0, kBytes);
    kernel(core, m, wrong);
  });
}

void compute_on(VectorCore& core, const Buffer& buffer, std::int64_t bytes) {
  core.vector(1, [=](Agent& unit) { unit.read(buffer, {0, bytes}); });
}

TEST(VectorCoreFaults, CapacityWithAnItemisedBudget) {
  const std::string message = on_core(Fault::capacity, [](VectorCore& core, const Memory&, bool wrong) {
    const Queue queue(core, "big", wrong ? 126'881 : 126'848, mte2, vector);
  });
  EXPECT_THAT(message, AllOf(HasSubstr("needs 254016 bytes of 253952: ub 192 (faults_test.cpp:"),
                             HasSubstr("big[1] 126912")));
}

TEST(VectorCoreFaults, TooManyBuffers) {
  on_core(Fault::capacity, [](VectorCore& core, const Memory&, bool wrong) {
    for (int i = 0; i < (wrong ? 64 : 63); ++i) core.allocate("small", 32);
  });
}

TEST(VectorCoreFaults, OutsideTheFootprint) {
  on_cores(Fault::outside_footprint, 1, [](VectorCore& core, const Memory& m, bool wrong) {
    copy_through(core, m, 0, wrong ? 1 : 0, kBytes);
  });
}

TEST(VectorCoreFaults, WritingAnInput) {
  on_cores(Fault::outside_footprint, 1, [](VectorCore& core, const Memory& m, bool wrong) {
    copy_through(core, {m.in, wrong ? m.in : m.out}, 0, 0, kBytes);
  });
}

TEST(VectorCoreFaults, TwoCoresOnOneByte) {
  const std::string message = on_cores(Fault::race, 2, [](VectorCore& core, const Memory& m, bool wrong) {
    copy_through(core, m, 0, core.core().index() * (wrong ? 95 : 96), 96);
  });
  EXPECT_THAT(message, HasSubstr("core 1, out bytes [95, 96): core 0's MTE3 pipe at"));
}

TEST(VectorCoreFaults, ComputeBeforeTheLoadEnds) {
  const std::string message = on_core(Fault::race, [](VectorCore& core, const Memory& m, bool wrong) {
    const Buffer ub = core.allocate("x", 64);
    core.load({ub, 0, m.in, 0, 2});
    core.set_flag(mte2, wrong ? scalar : vector, 1);
    core.wait_flag(mte2, wrong ? scalar : vector, 1);
    compute_on(core, ub, 64);
  });
  EXPECT_THAT(message, AllOf(HasSubstr("MTE2 pipe at"), HasSubstr("vector pipe at")));
}

TEST(VectorCoreFaults, TwoCopiesOnOnePipeNeedABarrier) {
  on_core(Fault::race, [](VectorCore& core, const Memory& m, bool wrong) {
    const Buffer ub = core.allocate("x", 64);
    core.load({ub, 0, m.in, 0, 2});
    if (!wrong) core.barrier(mte2);
    core.load({ub, 32, m.in, 0, 1});
  });
}

TEST(VectorCoreFaults, BufferReleasedBeforeItsReader) {
  on_core(Fault::race, [](VectorCore& core, const Memory& m, bool wrong) {
    Queue queue(core, "x", 32, mte2, vector);
    for (int tile = 0; tile < 3; ++tile) {
      core.load({queue.acquire(), 0, m.in, 0, 1});
      queue.push();
      const Buffer x = queue.pop();
      if (wrong) queue.release();
      compute_on(core, x, 32);
      if (!wrong) queue.release();
    }
  });
}

TEST(VectorCoreFaults, PaddingReadAndMisalignedCopy) {
  const auto kernel = [](VectorCore& core, const Memory& m, std::int64_t offset, std::int64_t used) {
    const Buffer ub = core.allocate("x", 64);
    core.load_padded({ub, offset, m.in, 0, 20});
    core.set_flag(mte2, vector, 0);
    core.wait_flag(mte2, vector, 0);
    compute_on(core, ub, used);
  };
  EXPECT_THAT(on_core(Fault::padding_read, [&](VectorCore& core, const Memory& m,
                                               bool wrong) { kernel(core, m, 0, wrong ? 24 : 20); }),
              HasSubstr("[20, 24)"));
  on_core(Fault::misaligned,
          [&](VectorCore& core, const Memory& m, bool wrong) { kernel(core, m, wrong ? 16 : 0, 20); });
}

TEST(VectorCoreFaults, MemoryThatAPipeCannotReach) {
  on_core(Fault::out_of_bounds_read, [](VectorCore& core, const Memory& m, bool wrong) {
    if (wrong) core.vector(1, [=](Agent& pipe) { pipe.read(m.in, {0, 32}); });
    core.scalar().read(m.in, {0, 32});
  });
  EXPECT_THAT(simulate(
                  "ascend-950",
                  [](Device& device, const Memory& m, bool) {
                    launch_vector_cores(
                        device, 1, [&](VectorCore& core) { core.store({m.in, 0, m.out, 0, kBytes / 32}); });
                  },
                  true)
                  .fault_counts,
              testing::ElementsAre(testing::Key(Fault::out_of_bounds_read)));
}

TEST(VectorCoreFaults, AQueueOfNoBuffersIsRefused) {
  const auto launch = [](Device& device, const Memory&, bool) {
    launch_vector_cores(device, 1, [](VectorCore& core) { Queue(core, "x", 32, mte2, vector, 0).acquire(); });
  };
  EXPECT_THAT([&] { simulate("ascend-950", launch, true); }, IsRefused("at least one buffer"));
}

TEST(VectorCoreFaults, BytesGivenForBlocks) {
  on_core(Fault::out_of_bounds_read, [](VectorCore& core, const Memory& m, bool wrong) {
    core.load({core.allocate("x", 4096), 0, m.in, 0, wrong ? 64 : 2});
  });
}

TEST(VectorCoreFaults, BlockCountPastItsField) {
  on_core(Fault::field_overflow, [](VectorCore& core, const Memory& m, bool wrong) {
    core.load_padded({core.allocate("x", 32), 0, m.in, 0, 0, wrong ? 4096 : 4095});
  });
}

TEST(VectorCoreFaults, FlagLeftSetOrSetTwice) {
  for (const int sets : {1, 2}) {
    on_core(Fault::unbalanced_flag, [&](VectorCore& core, const Memory&, bool wrong) {
      for (int i = 0; i < sets; ++i) {
        core.set_flag(vector, mte3, 2);
        if (!wrong || i == 1) core.wait_flag(vector, mte3, 2);
      }
    });
  }
}

TEST(VectorCoreFaults, QueueCountsThatDiffer) {
  for (const Fault fault : {Fault::unbalanced_flag, Fault::deadlock}) {
    on_core(fault, [&](VectorCore& core, const Memory&, bool wrong) {
      Queue queue(core, "x", 32, mte2, vector);
      for (int tile = 0; tile < (fault == Fault::deadlock ? 3 : 1); ++tile) {
        queue.acquire();
        queue.push();
        queue.pop();
        if (!wrong) queue.release();
      }
    });
  }
}

// The twin issues its wait before the matching set too, which holds only that pipe.
TEST(VectorCoreFaults, PipesThatWaitForEachOther) {
  on_core(Fault::deadlock, [](VectorCore& core, const Memory& m, bool wrong) {
    const Buffer ub = core.allocate("x", 32);
    core.wait_flag(mte2, vector, 0);
    compute_on(core, ub, 32);
    core.set_flag(vector, mte2, 0);
    if (wrong) core.wait_flag(vector, mte2, 0);
    core.load({ub, 0, m.in, 0, 1});
    core.set_flag(mte2, vector, 0);
    if (!wrong) core.wait_flag(vector, mte2, 0);
  });
}

TEST(Estimates, LaunchesFollowOneAnother) {
  const SimulationReport report = simulate(
      "ascend-950",
      [](Device& device, const Memory&, bool) {
        for (const double instructions : {100.0, 30.0})
          launch_vector_cores(device, 2, [&](VectorCore& core) { core.vector(instructions, [](Agent&) {}); });
      },
      false);
  EXPECT_EQ(report.makespan, 130);
  EXPECT_EQ(report.busy_cycles.size(), 2);
  ASSERT_EQ(report.slowest_core.events.size(), 2);
  EXPECT_EQ(report.slowest_core.events[1].start, 100);
  EXPECT_EQ(report.slowest_core.cycles, 130);
}

TEST(Estimates, DoubleBufferingOverlapsLoadsWithCompute) {
  const auto makespan = [](int buffers) {
    return simulate(
               "ascend-950",
               [=](Device& device, const Memory& m, bool) {
                 launch_vector_cores(device, 1, [&](VectorCore& core) {
                   Queue queue(core, "x", 192, mte2, vector, buffers);
                   for (int tile = 0; tile < 3; ++tile) {
                     core.load({queue.acquire(), 0, m.in, 0, 6});
                     queue.push();
                     queue.pop();
                     core.vector(300, [](Agent&) {});
                     queue.release();
                   }
                 });
               },
               false)
        .makespan;
  };
  constexpr double kLoad = 200 + 192.0 / 32;
  EXPECT_EQ(makespan(1), 3 * (kLoad + 300));
  EXPECT_EQ(makespan(2), kLoad + 3 * 300);
}

}  // namespace
}  // namespace exactile
