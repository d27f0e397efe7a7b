#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

#include "core/conversion.hpp"
#include "core/csv.hpp"
#include "core/error.hpp"
#include "core/files.hpp"

namespace exactile {

/// Matches a callable that throws an InputError whose message has this text.
inline auto IsRefused(const std::string& text) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(text));
}

inline Conversion make_conversion(const char* from, const char* to, std::optional<Rounding> rounding = {},
                                  bool saturate = false, const char* profile = "") {
  return Conversion({find_format(from), find_format(to), rounding, saturate, profile});
}

class TemporaryFolder {
 public:
  TemporaryFolder() { std::filesystem::create_directories(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const Path& path() const { return path_; }
  Path operator/(const char* name) const { return path_ / name; }

 private:
  Path path_ = Path(testing::TempDir()) / fmt::format("exactile-{}", getpid());
};

/// For tests that read upstream's data, which is not in this repository.
class UpstreamVectors : public testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("EXACTILE_UPSTREAM_VECTORS");
    if (folder == nullptr || *folder == 0) GTEST_SKIP() << "EXACTILE_UPSTREAM_VECTORS is not set";
    folder_ = folder;
  }
  std::string text(const char* name) const { return read_text(folder_ / name, 1 << 20); }

  /// The rows under the header.
  std::vector<std::vector<std::string>> rows(const char* name) const {
    std::vector<std::vector<std::string>> table;
    for_each_csv_row(text(name), [&](const CsvRow& row) {
      if (row.line > 1) table.emplace_back(row.fields.begin(), row.fields.end());
    });
    return table;
  }
  static Code hex(const std::string& field) { return std::stoull(field, nullptr, 16); }

 private:
  Path folder_;
};

}  // namespace exactile
