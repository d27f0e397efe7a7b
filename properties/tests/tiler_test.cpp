#include "properties/ops/tiler.hpp"

#include <gtest/gtest.h>

namespace exactile {
namespace {

using Json = nlohmann::json;

/// 100 rows of 64 halves on two cores, with one thing changed.
std::string cause_with(const char* place, const Json& value) {
  Json plan = R"({"grain": 32, "cores": [
    {"ranges": [[0, 3200]], "buffers": [{"name": "in", "bytes": 1280, "count": 2}, {"name": "out", "bytes": 100}],
     "copies": [{"buffer": "in", "offset": 0, "bytes": 128, "blocks": 10, "repeat": 10}]},
    {"ranges": [[3200, 6400]]}]})"_json;
  if (*place != 0) plan[Json::json_pointer(place)] = value;
  return check_plan({{100, 64}, 2, find_machine("ascend-950")}, plan).value_or(Finding{"none"}).cause;
}

TEST(Tilers, ASoundPlanPasses) {
  EXPECT_EQ(cause_with("", {}), "none");
  EXPECT_EQ(cause_with("/cores/0/buffers/1/bytes", 253'952 - 2560), "none");
}

TEST(Tilers, EachFaultHasItsCause) {
  const std::vector<std::tuple<const char*, Json, const char*>> changes = {
      {"/cores/0/ranges/0/1", 3184, "gap"},
      {"/cores/1/ranges/0/1", 6399, "gap"},
      {"/cores", Json::array(), "gap"},
      {"/cores/0/ranges/0/1", 3201, "overlap"},
      {"/cores/0/buffers/1/offset", 2528, "overlap"},
      {"/cores/1/ranges/0/1", 6401, "out-of-bounds"},
      {"/unit", "rows", "out-of-bounds"},
      {"/cores/0/copies/0/blocks", 11, "out-of-bounds"},
      {"/cores/0/copies/0/offset", 2, "out-of-bounds"},
      {"/cores/0/buffers/0/count", 0, "out-of-bounds"},
      {"/cores/0/buffers/1/bytes", 253'952 - 2559, "capacity"},
      {"/cores/64", Json::object(), "capacity"},
      {"/grain", 512, "misaligned"},
      {"/cores/0/buffers/1/offset", 2561, "misaligned"},
      {"/cores/0/copies/0/buffer_offset", 16, "misaligned"},
      {"/cores/0/copies/0/blocks", 4096, "overflow"},
      {"/cores/0/copies/0/pitch", 64, "overflow"},
      {"/cores/1/ranges/0/0", -1, "overflow"},
      {"/cores/1/ranges/0/1", ~std::uint64_t{0}, "overflow"},
      {"/cores/0/bufers", Json::array(), "bad-plan"},
      {"/cores/0/copies/0/buffer", "other", "bad-plan"},
      {"/cores/1/ranges/0/0", 3200.5, "bad-plan"}};
  for (const auto& [place, value, cause] : changes)
    EXPECT_EQ(cause_with(place, value), cause) << place << " = " << value;
}

TEST(Tilers, ACopyDoesNotWrapBackIntoItsTensor) {
  // It ends 2^17 blocks, times a pitch of 2^55, times 2^55 repeats further on: at 2^127, and a little more.
  const Json plan =
      R"({"cores": [{"ranges": [[0, 64]], "buffers": [{"name": "in", "bytes": 1048576}], "copies": [
    {"buffer": "in", "offset": 0, "bytes": 8, "blocks": 131072, "pitch": 36028797018963968,
     "repeat": 36028797018963969}]}]})"_json;
  Machine machine = find_machine("ipu-mk2");
  machine.memory = 1 << 20;
  EXPECT_EQ(check_plan({{64}, 2, machine}, plan).value_or(Finding{"none"}).cause, "out-of-bounds");
}

}  // namespace
}  // namespace exactile
