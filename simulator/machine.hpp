#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/names.hpp"

namespace exactile {

enum class MachineFamily { ipu, ascend, host };
constexpr auto names_of(MachineFamily) { return spellings("ipu", "ascend", "host"); }

constexpr std::int64_t kMaxCores = 1 << 14;
constexpr std::int64_t kMaxWorkers = 15;

/// A target for tiled kernels; see simulator/machines/. A *core* is an IPU tile or an Ascend vector core.
struct Machine {
  std::string name;
  MachineFamily family = MachineFamily::ipu;
  std::int64_t cores = 1;
  std::int64_t memory = 0;              // bytes in a core: tile SRAM, or the unified buffer
  std::int64_t min_bytes_per_core = 0;  // on the host, less work than this is not worth another thread

  // IPU
  std::int64_t workers = 6;
  std::int64_t repeat_limit = 65535;  // the largest count of a hardware loop
  std::int64_t field_limit = 65535;   // the largest value of a vertex field

  // Ascend
  std::int64_t block_count_limit = 4095;
  std::int64_t block_bytes_limit = 2097151;
  std::int64_t local_gap_limit = 65535;  // in 32-byte blocks
  std::int64_t global_gap_limit = (std::int64_t{1} << 40) - 1;
  double copy_cycles = 200;  // the fixed cost of a copy
  double copy_bytes_per_cycle = 32;
  double vector_cycles = 1;  // for one instruction on a 256-byte register

  std::vector<std::string> assumed;

  /// What every buffer's address is a multiple of.
  std::int64_t alignment() const { return family == MachineFamily::ascend ? 32 : 8; }
  /// The narrowest store. A narrower one reads, merges and writes this many bytes.
  std::int64_t store_granule() const { return family == MachineFamily::ascend ? 1 : 4; }
};

const std::vector<Machine>& all_machines();

/// This computer: a core for each thread, and views in place of copies.
const Machine& host_machine();

/// A built-in machine, or a TOML file if the name ends in .toml.
Machine find_machine(std::string_view name);

Machine parse_machine(std::string_view toml, std::string_view name);
/// The inverse of `parse_machine`.
std::string machine_toml(const Machine& machine);

}  // namespace exactile
