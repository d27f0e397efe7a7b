add_test(NAME layers COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/test_layers.py)

if(EXACTILE_INSTALL)
  # A sanitized library links only into a sanitized program.
  exactile_python_test(package.install test_install
    ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} "CXXFLAGS=${CMAKE_CXX_FLAGS_RELEASE} -O0")
  exactile_python_test(nightly.packages test_packages)
endif()
exactile_python_test(nightly.gpu_example test_gpu_example)
