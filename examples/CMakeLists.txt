add_subdirectory(subjects)

add_executable(prove_matmul prove_matmul.cpp)
target_link_libraries(prove_matmul PRIVATE exactile::proofs)
if(EXACTILE_TESTS)
  add_test(NAME examples.prove_matmul COMMAND prove_matmul)
endif()
