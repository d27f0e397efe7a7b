#include "simulator/monitor.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <limits>

namespace exactile {
namespace {

std::string source_line(Where where) {
  return fmt::format("{}:{}", std::filesystem::path(where.file_name()).filename().string(), where.line());
}

/// `unit` is a power of two.
std::int64_t round_up(std::int64_t bytes, std::int64_t unit) { return (bytes + unit - 1) & -unit; }

/// A division would be much of the cost of an access, and units are nearly always powers of two.
bool is_multiple(std::int64_t bytes, std::int64_t unit) {
  return unit <= 1 || ((unit & (unit - 1)) == 0 ? (bytes & (unit - 1)) == 0 : bytes % unit == 0);
}

/// Calls `visit` with the part of each block that lies inside the buffer.
template <class Visit>
void for_each_block_inside(const Region& region, const Buffer& buffer, Visit visit) {
  region.for_each_block([&](std::int64_t begin, std::int64_t end) {
    const ByteRange inside{std::max<std::int64_t>(begin, 0), std::min(end, buffer.size)};
    if (inside.begin < inside.end) visit(inside);
  });
}

}  // namespace

Monitor::Monitor(const Machine& machine, bool record_trace)
    : machine_(machine), record_trace_(record_trace) {}

Monitor::Tracked& Monitor::track(std::string_view name, const Buffer& buffer, Use use, Contents contents) {
  Tracked& tracked = live_++ < buffers_.size() ? buffers_[live_ - 1] : buffers_.emplace_back();
  if (tracked.name != name) tracked.name = name;
  tracked.buffer = buffer;
  tracked.use = use;
  if (use != Use::input) tracked.shadow.reset(buffer.size, contents);
  return tracked;
}

Monitor::Tracked& Monitor::tracked_of(const Buffer& buffer) {
  if (static_cast<std::size_t>(buffer.id) >= live_)
    throw std::out_of_range("the buffer is not of this device or core");
  return buffers_[buffer.id];
}

int Monitor::add_global(std::string_view name, const Buffer& buffer, Use use, Contents contents,
                        std::vector<ByteRange> footprint) {
  Tracked& global = track(name, buffer, use, contents);
  global.footprint = std::move(footprint);
  std::ranges::sort(global.footprint, {}, &ByteRange::begin);
  global.allocated.reset();
  return static_cast<int>(globals_++);
}

int Monitor::add_local(std::string_view name, const Buffer& buffer, Use use, Where where) {
  if (use != Use::input)
    std::memset(buffer.data - kRedZone, static_cast<int>(kPoison), buffer.size + 2 * kRedZone);
  Tracked& local = track(name, buffer, use, Contents::undefined);
  local.footprint.assign(1, {0, buffer.size});
  local.allocated = where;
  return static_cast<int>(live_ - 1);
}

void Monitor::begin_launch(std::int64_t cores, std::vector<std::string> agents) {
  clocks_ = Clocks(agents.size());
  // An earlier launch has ended, so nothing races with its accesses.
  for (Tracked& global : std::span(buffers_).first(globals_)) {
    if (global.use == Use::input) continue;
    global.shadow.update(0, global.buffer.size, [](auto, auto, Shadow::Segment& segment) {
      segment.write.time = 0;
      segment.reads.clear();
    });
  }
  launch_start_ = report_.makespan;
  earlier_launches_ = report_.slowest_core;
  if (cores > std::ssize(report_.busy_cycles))
    report_.busy_cycles.resize(cores, std::vector<double>(agents.size()));
  report_.agents = std::move(agents);
}

void Monitor::begin_core(std::int64_t core) {
  core_ = core;
  clocks_.next_core();
  opening_ = earlier_launches_;
  if (opening_.cycles == launch_start_) opening_.cycles = std::numeric_limits<double>::infinity();
  events_kept_ = {};
  if (core == machine_.cores)
    complain(Fault::capacity, fmt::format("{} has only {} cores", machine_.name, machine_.cores));
}

void Monitor::end_core() {
  check_capacity();
  for (; live_ > globals_; --live_) {
    const Tracked& local = buffers_[live_ - 1];
    if (local.use == Use::input) continue;
    check_poison(local, {-kRedZone, 0});
    check_poison(local, {local.buffer.size, local.buffer.size + kRedZone});
    local.shadow.inspect(0, local.buffer.size,
                         [&](std::int64_t begin, std::int64_t end, const Shadow::Segment& segment) {
                           if (segment.write.time == 0)
                             check_poison(local, {begin, std::min(end, begin + kRedZone)});
                         });
    check_footprint(local);
  }
  if (launch_start_ + clocks_.last_cycle() <= report_.makespan) return;
  report_.makespan = launch_start_ + clocks_.last_cycle();
  report_.slowest_core = {opening_.events, std::min(opening_.cycles, report_.makespan)};
}

void Monitor::end_launch() {
  core_ = -1;
  for (const Tracked& global : std::span(buffers_).first(globals_)) check_footprint(global);
}

bool Monitor::read(int agent, const Buffer& buffer, const Region& region, std::int64_t alignment,
                   Where where) {
  if (region.length == 0 || region.count == 0) return true;
  Tracked& tracked = tracked_of(buffer);
  const Access access = access_by(agent, where);
  const bool fits = check_placement(access, tracked, region, alignment, false);
  if (tracked.use == Use::input) return fits;

  for_each_block_inside(region, buffer, [&](ByteRange block) {
    tracked.shadow.update(
        block.begin, block.end, [&](std::int64_t begin, std::int64_t end, Shadow::Segment& segment) {
          check_race(tracked, {begin, end}, segment.write, "writes", access, "reads");
          if (segment.contents == Contents::undefined || segment.contents == Contents::padding) {
            const bool padding = segment.contents == Contents::padding;
            complain(padding ? Fault::padding_read : Fault::uninitialised_read, core_, &tracked, {begin, end},
                     [&] {
                       return fmt::format(
                           "{} reads {}", party(access),
                           padding ? "the filler of a padded copy" : "bytes that hold nothing yet");
                     });
          }
          const auto own = std::ranges::find_if(
              segment.reads, [&](const Access& r) { return r.core == core_ && r.agent == agent; });
          (own == segment.reads.end() ? segment.reads.emplace_back() : *own) = access;
        });
  });
  return fits;
}

bool Monitor::write(int agent, const Buffer& buffer, const Region& region, std::int64_t alignment,
                    Where where, Contents contents) {
  if (region.length == 0 || region.count == 0) return true;
  Tracked& tracked = tracked_of(buffer);
  const Access access = access_by(agent, where);
  const bool fits = check_placement(access, tracked, region, alignment, true);
  if (tracked.use == Use::input) {
    complain(Fault::outside_footprint, core_, &tracked, {region.offset, region.end()},
             [&] { return party(access) + " writes to an input"; });
    return false;
  }
  for_each_block_inside(region, buffer,
                        [&](ByteRange block) { write_block(tracked, block, access, contents); });
  return fits;
}

void Monitor::write_block(Tracked& tracked, ByteRange range, const Access& access, Contents contents) {
  if (const std::int64_t word = machine_.store_granule();
      tracked.allocated && !is_multiple(range.begin | range.end, word)) {
    const auto check_shared_word = [&](std::int64_t begin, std::int64_t, const Shadow::Segment& neighbour) {
      const std::int64_t start = begin / word * word;
      check_race(tracked, {start, start + word}, neighbour.write, "writes part of the word", access,
                 "writes another part");
    };
    if (range.begin % word != 0)
      tracked.shadow.inspect(range.begin / word * word, range.begin, check_shared_word);
    if (range.end % word != 0)
      tracked.shadow.inspect(range.end, round_up(range.end, word), check_shared_word);
  }
  tracked.shadow.overwrite(range.begin, range.end, contents, access,
                           [&](std::int64_t begin, std::int64_t end, const Shadow::Segment& old) {
                             check_race(tracked, {begin, end}, old.write, "writes", access, "writes");
                             for (const Access& read : old.reads)
                               check_race(tracked, {begin, end}, read, "reads", access, "writes");
                             if (tracked.use == Use::output && old.contents == Contents::written) {
                               complain(Fault::written_twice, core_, &tracked, {begin, end}, [&] {
                                 return fmt::format("{} writes an output that {} already wrote",
                                                    party(access), party(old.write));
                               });
                             }
                             // This is the last chance to see that an earlier loop ran over into these bytes.
                             if (tracked.allocated && old.write.time == 0)
                               check_poison(tracked, {begin, std::min(end, begin + kRedZone)});
                           });
}

void Monitor::forget(const Buffer& buffer) {
  tracked_of(buffer).shadow.update(0, buffer.size,
                                   [](auto, auto, Shadow::Segment& s) { s.contents = Contents::undefined; });
}

void Monitor::check_memory(int agent, const Buffer& buffer, bool is_due_local, bool is_write, Where where) {
  const Tracked& tracked = tracked_of(buffer);
  if (tracked.allocated.has_value() == is_due_local) return;
  complain(is_write ? Fault::out_of_bounds_write : Fault::out_of_bounds_read, core_, &tracked,
           {0, buffer.size}, [&] {
             return fmt::format("{} {} {}", party(agent, where), is_write ? "writes" : "reads",
                                is_due_local
                                    ? "global memory, where it can reach only the core's own"
                                    : "the core's own memory, where it can reach only global memory");
           });
}

void Monitor::check_field(int agent, std::string_view name, std::int64_t value, std::int64_t limit,
                          Where where) {
  if (value >= 0 && value <= limit) return;
  complain(Fault::field_overflow,
           fmt::format("{} sets {} to {}, outside 0..{}", party(agent, where), name, value, limit));
}

void Monitor::spend(int agent, const char* activity, double cycles) {
  const TraceEvent event{core_, agent, activity, launch_start_ + clocks_.cycle(agent), cycles};
  if (record_trace_) report_.trace.push_back(event);
  if (events_kept_[agent] < Opening::kKeptOfEachAgent) {
    ++events_kept_[agent];
    opening_.events.push_back(event);
  } else {
    opening_.cycles = std::min(opening_.cycles, event.start);
  }
  clocks_.cycle(agent) += cycles;
  report_.busy_cycles[core_][agent] += cycles;
}

inline bool Monitor::is_concurrent(const Access& earlier, int agent) const {
  if (earlier.time == 0) return false;
  if (earlier.core != core_) return true;
  const bool same_operation = earlier.agent == agent && earlier.time == clocks_.time(agent);
  return !same_operation && !clocks_.has_seen(agent, earlier.agent, earlier.time);
}

inline Access Monitor::access_by(int agent, Where where) const {
  return {static_cast<std::int32_t>(core_), agent, clocks_.time(agent), where};
}

std::string Monitor::party(int agent, Where where) const {
  return fmt::format("{} at {}", report_.agents.at(agent), source_line(where));
}

std::string Monitor::party(const Access& access) const {
  return (access.core == core_ ? "" : fmt::format("core {}'s ", access.core)) +
         party(access.agent, access.where);
}

template <class Describe>
void Monitor::complain(Fault fault, std::int64_t core, const Tracked* buffer, ByteRange range,
                       Describe describe) {
  if (++report_.fault_counts[fault] > SimulationReport::kKeptOfEachFault) return;
  std::vector<std::string> place;
  if (core >= 0) place.push_back(fmt::format("core {}", core));
  if (buffer != nullptr)
    place.push_back(fmt::format("{} bytes [{}, {})", buffer->name, range.begin, range.end));
  report_.diagnostics.push_back({fault, core, buffer != nullptr ? buffer->name : "", range,
                                 fmt::format("{}: {}", fmt::join(place, ", "), describe())});
}

void Monitor::complain(Fault fault, const std::string& message) {
  complain(fault, core_, nullptr, {}, [&] { return message; });
}

inline bool Monitor::check_placement(const Access& access, const Tracked& tracked, const Region& region,
                                     std::int64_t alignment, bool is_write) {
  const char* verb = is_write ? "writes" : "reads";
  if (!is_multiple(region.offset, alignment) || (region.count > 1 && !is_multiple(region.pitch, alignment))) {
    complain(Fault::misaligned, core_, &tracked, {region.offset, region.end()}, [&] {
      return fmt::format("{} {} from an address that is not a multiple of {}", party(access), verb,
                         alignment);
    });
  }
  if (region.fits(tracked.buffer)) return true;
  const ByteRange outside = region.offset < 0
                                ? ByteRange{region.offset, std::min<std::int64_t>(region.end(), 0)}
                                : ByteRange{std::max(region.offset, tracked.buffer.size), region.end()};
  complain(is_write ? Fault::out_of_bounds_write : Fault::out_of_bounds_read, core_, &tracked, outside, [&] {
    return fmt::format("{} {} outside the buffer's {} bytes", party(access), verb, tracked.buffer.size);
  });
  return false;
}

inline void Monitor::check_race(const Tracked& tracked, ByteRange range, const Access& earlier,
                                const char* earlier_verb, const Access& access, const char* verb) {
  if (!is_concurrent(earlier, access.agent)) return;
  complain(Fault::race, core_, &tracked, range, [&] {
    return fmt::format("{} {} and {} {}, and nothing orders them", party(earlier), earlier_verb,
                       party(access), verb);
  });
}

void Monitor::check_poison(const Tracked& tracked, ByteRange range) {
  static constexpr auto kUntouched = [] {
    std::array<std::byte, kRedZone> bytes{};
    bytes.fill(kPoison);
    return bytes;
  }();
  const std::byte* data = tracked.buffer.data;
  if (std::memcmp(data + range.begin, kUntouched.data(), range.end - range.begin) == 0) return;
  while (data[range.begin] == kPoison) ++range.begin;
  while (data[range.end - 1] == kPoison) --range.end;
  complain(Fault::overrun, core_, &tracked, range, [&] {
    std::string culprit = "a loop";
    const std::int64_t before =
        std::clamp<std::int64_t>(range.begin - 1, 0, std::max<std::int64_t>(tracked.buffer.size - 1, 0));
    tracked.shadow.inspect(before, before + 1, [&](auto, auto, const Shadow::Segment& segment) {
      if (segment.write.time != 0) culprit = party(segment.write);
    });
    return culprit + " changed bytes outside the span that it asked for";
  });
}

void Monitor::check_footprint(const Tracked& tracked) {
  if (tracked.use != Use::output) return;
  std::int64_t checked = 0;
  const auto require_unwritten_until = [&](std::int64_t limit) {
    if (checked >= limit) return;
    tracked.shadow.inspect(
        checked, limit, [&](std::int64_t begin, std::int64_t end, const Shadow::Segment& segment) {
          if (segment.contents != Contents::written) return;
          complain(Fault::outside_footprint, segment.write.core, &tracked, {begin, end}, [&] {
            return party(segment.write.agent, segment.write.where) +
                   " writes bytes that the op must leave alone";
          });
        });
  };
  for (const ByteRange& range : tracked.footprint) {
    require_unwritten_until(range.begin);
    tracked.shadow.inspect(
        range.begin, range.end, [&](std::int64_t begin, std::int64_t end, const Shadow::Segment& segment) {
          if (segment.contents == Contents::written) return;
          complain(Fault::never_written, core_, &tracked, {begin, end}, [&] {
            return "nothing writes this part of the output" +
                   (tracked.allocated ? " mapped at " + source_line(*tracked.allocated) : "");
          });
        });
    checked = range.end;
  }
  require_unwritten_until(tracked.buffer.size);
}

void Monitor::check_capacity() {
  const auto occupied = [&](const Tracked& local) {
    return round_up(local.buffer.size, machine_.alignment());
  };
  std::int64_t total = 0;
  for (const Tracked& local : locals()) total += occupied(local);
  if (total > report_.peak_memory) {
    report_.peak_memory = total;
    report_.fullest_core.clear();
    for (const Tracked& local : locals()) report_.fullest_core.emplace_back(local.name, occupied(local));
  }
  if (total <= machine_.memory || machine_.family == MachineFamily::host) return;
  complain(Fault::capacity, core_, nullptr, {}, [&] {
    std::vector<std::string> items;
    for (const Tracked& local : locals()) {
      items.push_back(fmt::format("{} {} ({})", local.name, occupied(local),
                                  source_line(local.allocated.value_or(Where{}))));
    }
    return fmt::format("needs {} bytes of {}: {}", total, machine_.memory, fmt::join(items, " + "));
  });
}

}  // namespace exactile
