exactile_library(core *.cpp ops/*.cpp tensor_files/*.cpp)
target_link_libraries(exactile_core
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus PkgConfig::xxhash PkgConfig::zip)

# A profile comes after the one that it extends.
set(profiles
  ml_dtypes pytorch pytorch-2.13 numkong en_dtypes onnx-19 onnx-19-nosaturate onnx-24 onnx-24-nosaturate
  cuda-satfinite glow poplar-host poplar-device poplar-device-nanoo poplar-c600 poplar-software ascend)
list(TRANSFORM profiles REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/profiles/\\0.toml")
exactile_embed(exactile_core profile_files ${profiles})

exactile_tests(core LIBRARIES exactile::core SOURCES tests/*.cpp)
