exactile_library(simulator device.cpp machine.cpp monitor.cpp tile.cpp trace.cpp)
target_link_libraries(exactile_simulator PUBLIC exactile::core Boost::headers PRIVATE tomlplusplus::tomlplusplus)

file(GLOB machines CONFIGURE_DEPENDS machines/*.toml)
exactile_embed(exactile_simulator machine_files ${machines})
