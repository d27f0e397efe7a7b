cmake_minimum_required(VERSION 3.25)
project(exactile VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Verification and conformance suite for low-precision accelerator code")

include(CMakeDependentOption)
option(EXACTILE_SUITE "Build the proofs, the suite and the command, which need Z3 and RapidCheck" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(EXACTILE_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL} EXACTILE_SUITE OFF)
option(EXACTILE_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(EXACTILE_PYTHON "Build the Python package for Python_EXECUTABLE, which needs nanobind" OFF)
option(EXACTILE_INSTALL "Add the install rules and the .deb" ${PROJECT_IS_TOP_LEVEL})
set(EXACTILE_UPSTREAM_VECTORS "" CACHE PATH "Folder with ipu/ and ascend/ test data; unset skips those tests")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/op_tests.cmake)

foreach(folder core reference simulator optimized properties reports)
  add_subdirectory(${folder})
endforeach()

if(EXACTILE_SUITE)
  add_subdirectory(proofs)
  add_subdirectory(cli)
  add_executable(exactile::exactile ALIAS exactile)
endif()

if(EXACTILE_PYTHON)
  add_subdirectory(python)
endif()

if(EXACTILE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(EXACTILE_INSTALL)
  include(cmake/install.cmake)
endif()

if(EXACTILE_TESTS)
  add_subdirectory(examples)
  add_subdirectory(cmake/tests)
endif()
