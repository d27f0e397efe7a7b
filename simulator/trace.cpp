#include <fmt/core.h>

#include <iterator>
#include <utility>

#include "simulator/diagnostic.hpp"

namespace exactile {

std::string trace_json(const SimulationReport& report) {
  std::string text = R"({"otherData":{"time":"estimated cycles on a simulated machine"},"traceEvents":[)";
  const char* separator = "\n";
  const auto add = [&]<class... Args>(fmt::format_string<Args...> event, Args&&... args) {
    text += std::exchange(separator, ",\n");
    fmt::format_to(std::back_inserter(text), event, std::forward<Args>(args)...);
  };
  // Perfetto keeps id 0 for the idle thread, and wants thread ids to be distinct across processes.
  const auto thread_id = [&](std::size_t core, std::size_t agent) {
    return 1 + core * report.agents.size() + agent;
  };
  for (std::size_t core = 0; core < report.busy_cycles.size(); ++core) {
    add(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"core {}"}}}})", core + 1, core);
    for (std::size_t agent = 0; agent < report.agents.size(); ++agent) {
      add(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}"}}}})", core + 1,
          thread_id(core, agent), report.agents[agent]);
    }
  }
  for (const TraceEvent& event : report.trace) {
    add(R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{},"dur":{}}})", event.name, event.core + 1,
        thread_id(event.core, event.agent), event.start, event.cycles);
  }
  return text + "\n]}\n";
}

}  // namespace exactile
