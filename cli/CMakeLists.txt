exactile_library(cli *.cpp)
target_link_libraries(exactile_cli PUBLIC exactile::suite exactile::reports PRIVATE CLI11::CLI11)
target_compile_definitions(exactile_cli PRIVATE EXACTILE_VERSION="${PROJECT_VERSION}")

add_executable(exactile program/main.cpp)
target_link_libraries(exactile PRIVATE exactile::cli)

if(EXACTILE_TESTS)
  foreach(topic conversions ops)
    add_test(NAME cli.${topic} COMMAND ${Python3_EXECUTABLE} -B -m unittest test_${topic}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
    set_tests_properties(cli.${topic} PROPERTIES ENVIRONMENT
      "EXACTILE=$<TARGET_FILE:exactile>;EXACTILE_UPSTREAM_VECTORS=${EXACTILE_UPSTREAM_VECTORS}")
  endforeach()

  # Slow, and needs cvc5: `./dev nightly` runs it.
  add_test(NAME nightly.cvc5 COMMAND ${Python3_EXECUTABLE} -B -m unittest test_cvc5
    CONFIGURATIONS Nightly WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(nightly.cvc5 PROPERTIES ENVIRONMENT EXACTILE=$<TARGET_FILE:exactile> TIMEOUT 7200)
endif()
