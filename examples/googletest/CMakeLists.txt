# A project of your own. With Exactile installed:
#   cmake -B build && cmake --build build && ctest --test-dir build
# Or have it fetched and built, by adding -DEXACTILE_GIT_URL=URL to the first command.
cmake_minimum_required(VERSION 3.25)
project(my_casts LANGUAGES CXX)

if(EXACTILE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(exactile GIT_REPOSITORY ${EXACTILE_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(exactile)
else()
  find_package(exactile 0.1 REQUIRED COMPONENTS judge)
endif()
find_package(GTest REQUIRED)

add_executable(casts_test casts_test.cpp)
target_link_libraries(casts_test PRIVATE exactile::judge GTest::gtest_main)

enable_testing()
gtest_discover_tests(casts_test)
