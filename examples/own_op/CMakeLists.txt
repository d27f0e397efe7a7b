# A project of your own that adds an op. With Exactile installed:
#   cmake -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(my_ops LANGUAGES CXX)

find_package(exactile 0.1 REQUIRED COMPONENTS cli)

add_executable(my_ops residual_add.cpp)
target_link_libraries(my_ops PRIVATE exactile::cli)

enable_testing()
exactile_add_op_tests(my_ops residual_add)
