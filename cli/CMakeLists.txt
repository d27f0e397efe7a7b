exactile_library(cli *.cpp)
target_link_libraries(exactile_cli PUBLIC exactile::faults exactile::reports PRIVATE CLI11::CLI11)
target_compile_definitions(exactile_cli PRIVATE EXACTILE_VERSION="${PROJECT_VERSION}")
target_compile_options(exactile_cli PRIVATE -O1)

add_executable(exactile program/main.cpp)
target_link_libraries(exactile PRIVATE exactile::cli)

if(EXACTILE_TESTS)
  add_subdirectory(tests)
endif()
