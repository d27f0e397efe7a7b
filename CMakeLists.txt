cmake_minimum_required(VERSION 3.25)
project(exactile VERSION 0.1.0 LANGUAGES CXX)

option(EXACTILE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(EXACTILE_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
set(EXACTILE_UPSTREAM_VECTORS "" CACHE PATH "Folder with ipu/ and ascend/ test data; unset skips those tests")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

foreach(folder core reference simulator optimized proofs properties reports cli examples)
  add_subdirectory(${folder})
endforeach()

if(EXACTILE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(EXACTILE_TESTS)
  add_test(NAME layers COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/test_layers.py)
endif()
