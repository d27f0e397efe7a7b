# exactile_use_highway(TARGET) compiles TARGET for the same instruction sets as the kernels.
function(exactile_use_highway target)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  # The loops keep vectors in structs and shuffle 128-bit blocks, which rules out scalable and one-lane targets.
  # SSE4 would add a quarter to their build for little over SSSE3.
  target_compile_definitions(${target} PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
    target_compile_options(${target} PRIVATE -mssse3)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
    # Highway's NEON target has this extension, and the standard containers that hold its vectors must too.
    target_compile_options(${target} PRIVATE -march=armv8-a+crypto -Wno-psabi)
  endif()
endfunction()

exactile_library(simd simd/*.cpp)
target_link_libraries(exactile_simd PUBLIC exactile::planners)
exactile_use_highway(exactile_simd)

# The planners, the rounding core and its recipes: what the proofs share with the kernels.
exactile_library(planners recipe.cpp)
target_link_libraries(exactile_planners PUBLIC exactile::core)

exactile_library(optimized converter.cpp row_quantizer.cpp kernels/*.cpp)
target_link_libraries(exactile_optimized PUBLIC exactile::simd exactile::simulator)

exactile_tests(optimized LIBRARIES exactile::suite SOURCES tests/convert_test.cpp)
