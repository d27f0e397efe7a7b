# exactile-config.cmake.in repeats those of these that an installed library links.
find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

if(NOT EXACTILE_SUITE)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(rapidcheck REQUIRED)

# Debian 12's Z3 4.8 deadlocks on the tiling proofs. `./dev` unpacks a pinned release into build/z3.
# The suffixes are those of Z3's own wheel, which a build by pip has too.
find_path(Z3_INCLUDE_DIR z3++.h HINTS ${PROJECT_SOURCE_DIR}/build/z3 PATH_SUFFIXES z3/include REQUIRED)
find_library(Z3_LIBRARY z3 HINTS ${PROJECT_SOURCE_DIR}/build/z3 PATH_SUFFIXES z3/lib REQUIRED)
add_library(exactile_z3 INTERFACE)
target_include_directories(exactile_z3 SYSTEM INTERFACE $<BUILD_INTERFACE:${Z3_INCLUDE_DIR}>)
target_link_libraries(exactile_z3 INTERFACE $<BUILD_INTERFACE:${Z3_LIBRARY}>)

try_run(z3_too_old z3_links SOURCE_FROM_CONTENT z3_version.cpp [[
  #include <z3.h>
  int main() { unsigned major, other; Z3_get_version(&major, &other, &other, &other); return major < 5; }
]] CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${Z3_INCLUDE_DIR} LINK_LIBRARIES ${Z3_LIBRARY})
if(NOT z3_links OR z3_too_old)
  unset(Z3_INCLUDE_DIR CACHE)
  unset(Z3_LIBRARY CACHE)
  message(FATAL_ERROR "Exactile needs Z3 5 or newer. Run ./dev build, or set CMAKE_PREFIX_PATH to such a Z3.")
endif()
