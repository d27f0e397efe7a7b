add_subdirectory(subjects)

add_executable(prove_matmul prove_matmul.cpp)
target_link_libraries(prove_matmul PRIVATE exactile::proofs)
add_test(NAME examples.prove_matmul COMMAND prove_matmul)
