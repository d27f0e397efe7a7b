# Every build compiles the entries. Only clang has libFuzzer, so `./dev libfuzzer` makes the programs.
option(EXACTILE_LIBFUZZER "Link the libFuzzer programs" OFF)

add_library(fuzz_readers_entry OBJECT readers.cpp)
target_link_libraries(fuzz_readers_entry PUBLIC exactile::core)
add_library(fuzz_cases_entry OBJECT cases.cpp)
target_link_libraries(fuzz_cases_entry PUBLIC exactile::fuzz)

function(exactile_libfuzzer name entry)
  add_executable(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE ${entry})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

if(EXACTILE_LIBFUZZER)
  foreach(reader bin npy npz safetensors hex table waivers results)
    exactile_libfuzzer(${reader} fuzz_readers_entry)
  endforeach()
  exactile_libfuzzer(cases fuzz_cases_entry)
endif()
