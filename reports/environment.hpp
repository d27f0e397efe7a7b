#pragma once

#include <map>
#include <string>

namespace exactile {

/// The commit, compiler and libraries of this build, and this computer's CPU and system, for
/// `Run::environment`.
std::map<std::string, std::string> describe_build_and_host();

}  // namespace exactile
