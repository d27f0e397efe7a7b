#include "reports/environment.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <fstream>

namespace exactile {

const char* source_commit();

namespace {

std::string cpu_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "not named by the kernel";
}

}  // namespace

std::map<std::string, std::string> describe_build_and_host() {
  utsname system{};
  uname(&system);
  return {{"commit", source_commit()},
          {"compiler", EXACTILE_COMPILER},
          {"libraries", EXACTILE_LIBRARIES},
          {"cpu", cpu_model()},
          {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)}};
}

}  // namespace exactile
