#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/conversion.hpp"

namespace exactile::cli {

struct ConversionArguments {
  std::string from;
  std::string to;
  std::string round;
  std::string profile;
  bool saturate = false;
  std::optional<int> scale;
  std::optional<int> from_scale;
  std::optional<int> to_scale;
  std::optional<int> metadata;
  std::optional<int> random_bits;

  bool any_given() const;
  Conversion resolve() const;
};

struct LayoutArguments {
  std::int64_t offset = 0;
  std::int64_t row_length = 0;
  std::int64_t row_pitch = 0;
  std::string byte_order;
  std::string packing;

  bool operator==(const LayoutArguments&) const = default;
};

/// Everything on the command line. Each command reads the part that it declares.
struct Arguments {
  std::string command_line;
  ConversionArguments conversion;
  std::vector<std::string> words;  // patterns, what to list, or an op's KEY=VALUE pairs
  std::string op;
  std::string planner = "balanced";
  std::string input;
  std::string output;
  std::vector<std::string> outputs;  // of `verify`, where an op may have several
  std::string pack;
  std::string file_type = "bin";
  LayoutArguments layout;        // of the file that the command is mainly about
  LayoutArguments other_layout;  // of the other one
  std::string library;
  std::string symbol;
  std::string command;
  std::string tiler;
  std::optional<double> timeout;
  bool random_argument = false;
  std::string tolerance = "exact";
  std::string waivers;
  std::string shard;
  std::optional<std::int64_t> cases;
  double seconds = 0;
  int jobs = 0;
  bool steering = false;
  std::string table;
  std::string random;
  std::string engine = "native";
  std::string machine;
  std::string export_folder;
  std::optional<std::uint64_t> seed;
  bool full = false;
  bool exhaustive = false;

  std::string out;
  std::string baseline;
  std::string label;
  std::vector<std::string> meta;
};

// Each returns the exit status.
int list_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int prove_command(const Arguments& arguments);
int verify_command(const Arguments& arguments);
int vectors_command(const Arguments& arguments);
int fuzz_command(const Arguments& arguments);
int faults_command(const Arguments& arguments);
int replay_command(const Arguments& arguments);
int table_command(const Arguments& arguments);
int convert_command(const Arguments& arguments);
int run_command(const Arguments& arguments);
int plan_command(const Arguments& arguments);
int report_command(const Arguments& arguments);

}  // namespace exactile::cli
