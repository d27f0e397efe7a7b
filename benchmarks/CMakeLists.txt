find_package(benchmark REQUIRED)
add_executable(benchmarks benchmarks.cpp)
target_link_libraries(benchmarks PRIVATE exactile::judge benchmark::benchmark)

add_library(limits MODULE limits.cpp)
target_link_libraries(limits PRIVATE exactile::simd)
exactile_use_highway(limits)
