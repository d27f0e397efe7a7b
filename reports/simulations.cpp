#include <fmt/core.h>

#include <algorithm>

#include "reports/sections.hpp"

namespace exactile::reports {
namespace {

constexpr std::size_t kMostFigures = 48;
constexpr std::size_t kColours = 6;
constexpr double kRowHeight = 14;

std::string cycles_text(double cycles) {
  return grouped(static_cast<std::uint64_t>(std::min(cycles + 0.5, 1e19)));
}

/// Gives each name of a figure the same colour under every planner.
class Palette {
 public:
  View colour_of(const std::string& name) {
    return std::to_string(places_.try_emplace(name, places_.size()).first->second % kColours);
  }

 private:
  std::map<std::string, std::size_t> places_;
};

std::uint64_t cores_used(const SimulationRecord& record) {
  std::uint64_t used = 0;
  for (const CoreGroup& group : record.work) used += group.cores;
  return used;
}

/// A row for each worker or pipe, with the cores along it. A full bar is busy for the whole launch.
Views work_rows(const SimulationRecord& record) {
  const std::uint64_t cores = std::max(record.machine_cores, cores_used(record));
  Views rows;
  for (std::size_t agent = 0; agent < record.agents.size(); ++agent) {
    Views bars;
    std::uint64_t first = 0;
    double busiest = 0;
    for (const CoreGroup& group : record.work) {
      const double busy = agent < group.busy_cycles.size() ? group.busy_cycles[agent] : 0;
      const double height = std::max(kRowHeight * percent(busy, record.cycles) / 100, 1.0);
      if (busy > 0) {
        bars.push_back({{"x", percent(first, cores)},
                        {"width", std::max(percent(group.cores, cores), 0.4)},
                        {"y", kRowHeight - height},
                        {"height", height},
                        {"title", fmt::format("cores {} to {}: up to {} cycles", first,
                                              first + group.cores - 1, cycles_text(busy))}});
      }
      first += group.cores;
      busiest = std::max(busiest, busy);
    }
    rows.push_back({{"agent", record.agents[agent]}, {"bars", bars}, {"busiest", cycles_text(busiest)}});
  }
  return rows;
}

View memory_view(const SimulationRecord& record, Palette& palette) {
  // The slots of a queue, such as x[0] and x[1], are shown as one.
  const auto queues =
      group_by(record.buffers, [](const BufferUse& b) { return b.name.substr(0, b.name.find('[')); });
  const auto bytes_of = [](const std::vector<BufferUse>& buffers) {
    std::uint64_t bytes = 0;
    for (const BufferUse& buffer : buffers) bytes += buffer.bytes;
    return bytes;
  };
  const std::uint64_t total = bytes_of(record.buffers);
  const std::uint64_t scale = std::max(total, record.memory);
  std::uint64_t before = 0;
  const auto part = [&](const auto& queue) -> View {
    const std::uint64_t bytes = bytes_of(queue.second);
    return {{"name", queue.first},
            {"bytes", bytes_text(bytes)},
            {"colour", palette.colour_of(queue.first)},
            {"x", percent(std::exchange(before, before + bytes), scale)},
            {"width", std::max(percent(bytes, scale), 0.3)}};
  };
  const double share =
      100 * static_cast<double>(total) / static_cast<double>(std::max<std::uint64_t>(record.memory, 1));
  return {{"parts", views_of(queues, part)},
          {"used", fmt::format("{} of {}, {:.{}f}%", bytes_text(total), bytes_text(record.memory), share,
                               share < 1 ? 2 : 0)},
          {"limit", total > record.memory ? View(percent(record.memory, scale)) : View()}};
}

View timeline_view(const SimulationRecord& record, double window, Palette& palette) {
  std::vector<Views> bars(record.agents.size());
  std::map<std::string, View> legend;
  for (const auto& [agent, name, start, cycles] : record.timeline) {
    if (agent >= bars.size() || start >= window) continue;
    const View colour = palette.colour_of(name);
    legend.emplace(name, colour);
    bars[agent].push_back(
        {{"x", percent(start, window)},
         {"width", std::max(percent(std::min(cycles, window - start), window), 0.3)},
         {"colour", colour},
         {"title", fmt::format("{}: {} cycles from {}", name, cycles_text(cycles), cycles_text(start))}});
  }
  Views rows;
  for (std::size_t agent = 0; agent < bars.size(); ++agent)
    rows.push_back({{"agent", record.agents[agent]}, {"bars", bars[agent]}});
  return {{"rows", rows},
          {"legend",
           views_of(legend, [](const auto& e) { return View{{"name", e.first}, {"colour", e.second}}; })},
          {"window", cycles_text(window)},
          {"is_cut", window < record.cycles}};
}

View figure_view(const Result& result) {
  const std::vector<SimulationRecord>& records = result.simulations;
  const double longest = std::ranges::max_element(records, {}, &SimulationRecord::cycles)->cycles;
  // The timelines share a scale, which ends where the first record of events does.
  double window = longest;
  for (const SimulationRecord& record : records) {
    if (record.timeline_cycles < record.cycles) window = std::min(window, record.timeline_cycles);
  }
  Palette buffers;
  Palette activities;
  const auto launch = [&](const SimulationRecord& record) -> View {
    return {{"planner", record.planner},
            {"machine", record.machine},
            {"cycles", cycles_text(record.cycles)},
            {"share", std::max(percent(record.cycles, longest), 0.4)},
            {"cores",
             fmt::format("{} of {}", grouped(cores_used(record)), counted(record.machine_cores, "core"))},
            {"work", work_rows(record)},
            {"memory", memory_view(record, buffers)},
            {"timeline", timeline_view(record, window, activities)}};
  };
  return {{"result", result_view(result)},
          {"note", detail_of(result, "note")},
          {"launches", views_of(records, launch, 4)}};
}

}  // namespace

View simulations_view(const Run& run) {
  Results results = results_where(run, [](const Result& r) { return !r.simulations.empty(); });
  if (results.empty()) return {};
  // Failures, then the planners' comparisons, then the rest.
  std::ranges::stable_sort(results, {}, [](const Result* r) {
    return std::tuple(!is_failure(r->status), r->simulations.size() < 2, r->status != Status::pass);
  });
  std::size_t shown = 0;
  const auto figure = [&](const Result* result) -> View {
    return {{"figure", figure_view(*result)}, {"open", ++shown <= 2}};
  };
  return {{"figures", views_of(results, figure, kMostFigures)},
          {"more", left_out(results.size(), kMostFigures)}};
}

}  // namespace exactile::reports
