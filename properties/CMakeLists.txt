# Free of RapidCheck and Z3, so that users and shared objects can link it.
exactile_library(judge judge/*.cpp ops/*.cpp)
target_link_libraries(exactile_judge PUBLIC exactile::reference exactile::optimized nlohmann_json::nlohmann_json)

if(NOT EXACTILE_SUITE)
  return()
endif()

exactile_library(suite suite/*.cpp)
target_link_libraries(exactile_suite PUBLIC exactile::judge exactile::planner_proofs PRIVATE rapidcheck)
file(GLOB recorded CONFIGURE_DEPENDS recorded/*.csv)
exactile_embed(exactile_suite recorded_tables ${recorded})

exactile_tests(properties LIBRARIES exactile::suite SOURCES tests/*.cpp)

if(EXACTILE_TESTS)
  add_subdirectory(fuzz/libfuzzer)
endif()
