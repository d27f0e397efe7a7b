# Free of RapidCheck and Z3, so that users and shared objects can link it.
exactile_library(judge judge/*.cpp ops/*.cpp)
target_link_libraries(exactile_judge PUBLIC exactile::reference exactile::optimized nlohmann_json::nlohmann_json)

add_executable(exactile_engines EXCLUDE_FROM_ALL tests/engines.cpp)
target_link_libraries(exactile_engines PRIVATE exactile::judge)

if(NOT EXACTILE_SUITE)
  return()
endif()

exactile_library(suite suite/*.cpp)
target_link_libraries(exactile_suite PUBLIC exactile::judge exactile::planner_proofs PRIVATE rapidcheck)
file(GLOB recorded CONFIGURE_DEPENDS recorded/*.csv)
exactile_embed(exactile_suite recorded_tables ${recorded})

exactile_library(fuzz fuzz/*.cpp)
target_link_libraries(exactile_fuzz PUBLIC exactile::suite)

exactile_library(faults faults/*.cpp)
target_link_libraries(exactile_faults PUBLIC exactile::fuzz)

# These spend their time in the libraries above, and -O1 compiles them much sooner.
target_compile_options(exactile_fuzz PRIVATE -O1)
target_compile_options(exactile_faults PRIVATE -O1)

exactile_tests(properties LIBRARIES exactile::faults SOURCES tests/*_test.cpp)

if(EXACTILE_TESTS)
  add_subdirectory(fuzz/libfuzzer)
  include(fuzz/regressions.cmake)
  exactile_regressions(tests/regressions)
endif()
