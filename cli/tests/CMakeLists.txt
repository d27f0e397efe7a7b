add_library(test_subjects MODULE subjects.cpp)
target_include_directories(test_subjects PRIVATE ${PROJECT_SOURCE_DIR})

foreach(topic conversions dumps files ops own_files programs)
  exactile_python_test(cli.${topic} test_${topic}
    ENVIRONMENT SUBJECTS=$<TARGET_FILE:test_subjects> EXACTILE_UPSTREAM_VECTORS=${EXACTILE_UPSTREAM_VECTORS})
endforeach()
exactile_python_test(nightly.cvc5 test_cvc5)
