# Other people's converters as subjects for `exactile check --library`. Each is built where its headers are.
function(example_subject name source)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endfunction()

example_subject(broadcast_op broadcast.cpp)
target_include_directories(broadcast_op PRIVATE ${PROJECT_SOURCE_DIR})

example_subject(highway_casts highway.cpp)
target_link_libraries(highway_casts PRIVATE hwy::hwy)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_options(highway_casts PRIVATE -mssse3)
endif()

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND)
  example_subject(eigen_casts eigen.cpp)
  target_link_libraries(eigen_casts PRIVATE Eigen3::Eigen)
endif()

find_path(CUDA_FP8_INCLUDE_DIR cuda_fp8.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_FP8_INCLUDE_DIR)
  example_subject(cuda_host_casts cuda_host.cpp)
  target_include_directories(cuda_host_casts SYSTEM PRIVATE ${CUDA_FP8_INCLUDE_DIR})
endif()

exactile_python_test(examples.subjects test_subjects ENVIRONMENT HIGHWAY_VERSION=${hwy_VERSION} PYTHONPATH=${PROJECT_SOURCE_DIR}/cli/tests)
