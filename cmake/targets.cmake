# g++ fuses a*b+c by default, which would change the bits of ops that round twice.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off)

# exactile_library(NAME GLOB...) defines exactile::NAME. Includes are spelt from the repository root.
function(exactile_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(exactile_${name} STATIC ${sources})
  add_library(exactile::${name} ALIAS exactile_${name})
  target_include_directories(exactile_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(exactile_${name} PUBLIC cxx_std_20)
  set_target_properties(exactile_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY EXACTILE_LIBRARIES exactile_${name})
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

# exactile_python_test(NAME MODULE [PYTHON FILE] [ENVIRONMENT ...]) runs a unittest module of the current folder.
# A name that starts with `nightly.` runs only under `./dev nightly`.
function(exactile_python_test name module)
  cmake_parse_arguments(arg "" "PYTHON" "ENVIRONMENT" PYTHON ${Python3_EXECUTABLE} ${ARGN})
  if(name MATCHES "^nightly")
    set(when CONFIGURATIONS Nightly)
  endif()
  add_test(NAME ${name} COMMAND ${arg_PYTHON} -B -m unittest ${module} ${when}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  list(APPEND arg_ENVIRONMENT EXACTILE=$<TARGET_FILE:exactile> EXACTILE_BUILD=${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${arg_ENVIRONMENT}" TIMEOUT 7200)
endfunction()
