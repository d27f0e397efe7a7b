#include "simulator/machine.hpp"

#include <toml++/toml.h>

#include <sstream>

#include "core/embedded.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/parallel.hpp"

namespace exactile {

std::vector<EmbeddedFile> machine_files();

namespace {

constexpr std::uintmax_t kMaxFileBytes = 1 << 20;
constexpr std::int64_t kHuge = std::int64_t{1} << 48;

/// Calls `visit(key, field, least, most)` for every number of the record.
template <class Record, class Visit>
void for_each_number(Record& machine, Visit visit) {
  visit("cores", machine.cores, 1, kMaxCores);
  visit("memory", machine.memory, 1, 1 << 30);
  visit("workers", machine.workers, 1, kMaxWorkers);
  visit("repeat_limit", machine.repeat_limit, 2, kHuge);
  visit("field_limit", machine.field_limit, 16, kHuge);
  visit("block_count_limit", machine.block_count_limit, 1, kHuge);
  visit("block_bytes_limit", machine.block_bytes_limit, 128, kHuge);
  visit("local_gap_limit", machine.local_gap_limit, 1, kHuge);
  visit("global_gap_limit", machine.global_gap_limit, 0, kHuge);
  visit("copy_cycles", machine.copy_cycles, 0, 1e9);
  visit("copy_bytes_per_cycle", machine.copy_bytes_per_cycle, 1e-3, 1e9);
  visit("vector_cycles", machine.vector_cycles, 0, 1e9);
}

Machine read_machine(const toml::table& file, std::string_view name) {
  std::vector<std::string_view> keys = {"name", "family", "assumed"};
  Machine machine{file["name"].value_or(std::string(name))};
  for_each_number(machine, [&](std::string_view key, auto&&...) { keys.push_back(key); });
  toml::table table;
  for (const auto& [key, value] : file) {
    require(table.insert(keys[find_name(keys, key.str(), "key")], value).second, "'{}' is given twice",
            key.str());
  }
  for (const char* key : {"family", "cores", "memory"}) require(table.contains(key), "'{}' is missing", key);

  machine.family = parse_name<MachineFamily>(table["family"].value_or(std::string()), "family");
  if (machine.family != MachineFamily::ipu) machine.workers = 1;
  for_each_number(machine, [&]<class Number>(std::string_view key, Number& field, auto least, auto most) {
    if (!table.contains(key)) return;
    const std::optional<Number> value = table[key].is_number() ? table[key].value<Number>() : std::nullopt;
    if (!value || !(*value >= least && *value <= most)) {
      throw InputError("'{}' must be a {}number from {} to {}", key,
                       std::is_integral_v<Number> ? "whole " : "", least, most);
    }
    field = *value;
  });
  if (const toml::array* assumed = table["assumed"].as_array()) {
    for (const toml::node& item : *assumed) machine.assumed.push_back(item.value_or(std::string()));
  }
  return machine;
}

}  // namespace

Machine parse_machine(std::string_view toml, std::string_view name) {
  try {
    return read_machine(toml::parse(toml), name);
  } catch (const toml::parse_error& error) {
    throw InputError("machine {}, line {}: {}", name, error.source().begin.line, error.description());
  } catch (const InputError& error) {
    throw InputError("machine {}: {}", name, error.what());
  }
}

std::string machine_toml(const Machine& machine) {
  toml::table table{{"name", machine.name}, {"family", name_of(machine.family)}};
  for_each_number(machine, [&](std::string_view key, auto value, auto&&...) { table.insert(key, value); });
  std::ostringstream text;
  text << table;
  return text.str();
}

const Machine& host_machine() {
  // Starting a thread costs about as much as moving a mebibyte.
  static const Machine host{.name = "host",
                            .family = MachineFamily::host,
                            .cores = available_threads(),
                            .memory = 256 << 10,
                            .min_bytes_per_core = 2 << 20,
                            .workers = 1,
                            .repeat_limit = kHuge,
                            .field_limit = kHuge,
                            .block_count_limit = kHuge};
  return host;
}

const std::vector<Machine>& all_machines() {
  static const std::vector<Machine> machines = [] {
    std::vector<Machine> list;
    for (const auto& [name, text] : machine_files()) list.push_back(parse_machine(text, name));
    list.push_back(host_machine());
    return list;
  }();
  return machines;
}

Machine find_machine(std::string_view name) {
  const Path path(name);
  if (same_name(path.extension().string(), ".toml"))
    return parse_machine(read_text(path, kMaxFileBytes), path.stem().string());
  return find_named(all_machines(), name, "machine");
}

}  // namespace exactile
