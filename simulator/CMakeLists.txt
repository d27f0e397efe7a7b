exactile_library(simulator device.cpp machine.cpp monitor.cpp staging.cpp tile.cpp trace.cpp vector_core.cpp)
target_link_libraries(exactile_simulator PUBLIC exactile::core PRIVATE tomlplusplus::tomlplusplus)

file(GLOB machines CONFIGURE_DEPENDS machines/*.toml)
exactile_embed(exactile_simulator machine_files ${machines})

exactile_tests(simulator LIBRARIES exactile::simulator SOURCES tests/faults_test.cpp tests/monitor_test.cpp)
