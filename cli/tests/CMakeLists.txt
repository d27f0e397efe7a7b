add_library(test_subjects MODULE subjects.cpp)
target_include_directories(test_subjects PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(test_subjects PRIVATE -O3)

foreach(topic conversions dumps files fuzz ops own_files programs stored)
  exactile_python_test(cli.${topic} test_${topic}
    ENVIRONMENT SUBJECTS=$<TARGET_FILE:test_subjects> EXACTILE_UPSTREAM_VECTORS=${EXACTILE_UPSTREAM_VECTORS})
endforeach()
exactile_python_test(nightly.cvc5 test_cvc5)
exactile_python_test(nightly.kills test_fuzz.Kills ENVIRONMENT SUBJECTS=$<TARGET_FILE:test_subjects> KILLS=20)

# The campaign tier takes minutes, and is left to `./dev nightly`.
add_test(NAME seeded_faults COMMAND exactile faults default exhaustive proof)
