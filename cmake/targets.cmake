# g++ fuses a*b+c by default, which would change the bits of ops that round twice.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off)

# exactile_library(NAME GLOB...) defines exactile::NAME. Includes are spelt from the repository root.
function(exactile_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(exactile_${name} STATIC ${sources})
  add_library(exactile::${name} ALIAS exactile_${name})
  target_include_directories(exactile_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_features(exactile_${name} PUBLIC cxx_std_20)
endfunction()

# exactile_embed(TARGET FUNCTION FILE...) compiles text files into TARGET, as
# `std::vector<EmbeddedFile> FUNCTION()`, so that the binary needs no data folder.
function(exactile_embed target function)
  set(entries "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    cmake_path(GET path STEM LAST_ONLY stem)
    string(APPEND entries "{\"${stem}\", R\"exactile(${text})exactile\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE ${source})
endfunction()

if(EXACTILE_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
  include(GoogleTest)
endif()

# exactile_tests(NAME LIBRARIES ... SOURCES ...) builds one GoogleTest program and lists its tests in ctest.
function(exactile_tests name)
  if(NOT EXACTILE_TESTS)
    return()
  endif()
  cmake_parse_arguments(arg "" "" "LIBRARIES;SOURCES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_options(${name}_tests PRIVATE -O1)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    NO_PRETTY_VALUES PROPERTIES ENVIRONMENT EXACTILE_UPSTREAM_VECTORS=${EXACTILE_UPSTREAM_VECTORS})
endfunction()
