exactile_library(reports *.cpp)
target_link_libraries(exactile_reports PUBLIC exactile::core)
target_include_directories(exactile_reports SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})

file(GLOB templates CONFIGURE_DEPENDS templates/*)
exactile_embed(exactile_reports report_templates ${templates})

set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/commit.cpp)
add_custom_target(exactile_commit BYPRODUCTS ${commit_source} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_source}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake)
target_sources(exactile_reports PRIVATE ${commit_source})
set_property(SOURCE environment.cpp PROPERTY COMPILE_DEFINITIONS
  "EXACTILE_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, $<CONFIG>\""
  "EXACTILE_LIBRARIES=\"Highway ${hwy_VERSION}, Boost ${Boost_VERSION}\"")

exactile_tests(reports LIBRARIES exactile::reports SOURCES tests/reports_test.cpp)

if(EXACTILE_TESTS AND EXACTILE_SUITE)
  add_subdirectory(tests)
endif()
