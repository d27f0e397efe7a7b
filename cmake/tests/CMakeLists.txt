add_test(NAME layers COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)

if(EXACTILE_INSTALL)
  # A sanitized library links only into a sanitized program.
  exactile_python_test(package.install test_install
    ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} "CXXFLAGS=${CMAKE_CXX_FLAGS_RELEASE} -O0")
  exactile_python_test(nightly.packages test_packages)
endif()
exactile_python_test(nightly.gpu_example test_gpu_example)

# These are built as projects of their own, above. This target is never built: it gives clang-tidy their flags.
add_library(outside_examples OBJECT EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/examples/googletest/casts_test.cpp ${PROJECT_SOURCE_DIR}/examples/own_op/residual_add.cpp)
target_link_libraries(outside_examples PRIVATE exactile::cli GTest::gtest)
