#pragma once

#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor.hpp"
#include "optimized/kernels/ops.hpp"
#include "properties/judge/draw.hpp"

namespace exactile {

/// One call of an op, by name.
struct OpCase {
  std::string op;
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> attributes;

  // These throw an InputError that names the key. An attribute that is left out has the op's default.
  const Tensor& tensor(const std::string& key) const;
  std::string word(const std::string& key) const;
  std::int64_t integer(const std::string& key) const;
  bool flag(const std::string& key) const;
  template <class Enum>
  Enum choice(const std::string& key) const {
    return parse_name<Enum>(word(key), key);
  }

  /// A copy with some attributes changed.
  OpCase with(const std::map<std::string, std::string>& changes) const;
};

/// By name; every op has `out`.
using Outputs = std::map<std::string, Tensor>;

struct Parameter {
  enum Kind { tensor, optional_tensor, optional_table, attribute };

  std::string name;
  Kind kind = tensor;
  std::string fallback;  // an attribute's default, if it has one; a tensor's format in a plan's case
};

/// The model that a law is about. It can run any op.
using OpModel = std::function<Outputs(const OpCase&)>;

struct OpLaw {
  std::string name;
  std::string statement;
  bool (*holds)(const OpModel&, const OpCase&);
};

/// A fixed case, for the suite and the benchmarks.
struct OpExample {
  enum Purpose {
    real_size,  // must run clean, and equal the reference
    weak_spot,  // `balanced` must take at most half the cycles of `published`
    flaw,       // the simulator must find `faults` in the `published` plan
  };

  std::string name;
  Purpose purpose;
  std::string description;
  OpCase (*make)();
  std::vector<Fault> faults;
};

/// The inputs of a proof, by name.
using WitnessValues = std::map<std::string, std::int64_t>;
constexpr std::int64_t kMaxWitnessElements = 1 << 24;

inline std::int64_t value_or(const WitnessValues& values, const std::string& name, std::int64_t fallback) {
  return values.contains(name) ? values.at(name) : fallback;
}

/// How `steps=N` measures an element of an output.
enum class Steps {
  whole,
  nibbles,  // each by itself
  none,     // a step in a scale or an offset moves every value that shares it, so it must be exact
};

/// All that the CLI, the suite and the benchmarks know of an op.
struct Op {
  std::string name;
  std::string summary;
  std::string source;  // the code or the standard that defines it, which reports cite
  MachineFamily family;
  std::vector<Parameter> parameters;
  /// The planners that it has, each with the kernel paths that the suite must reach.
  std::map<Planner, std::vector<std::string_view>> paths;
  std::vector<std::string> assumptions;

  OpCase (*draw)(Draw&);
  /// Checks the case, and gives each output's format and shape; or, if it is updated in place, its input.
  Outputs (*outputs)(const OpCase&);
  void (*reference)(const OpCase&, Outputs&);
  /// For an op that divides: the reference with each quotient moved by some ulps.
  void (*reference_with_quotient_error)(const OpCase&, Outputs&, int ulps) = nullptr;
  void (*kernel)(const Launch&, const OpCase&, Outputs&);
  /// Reads only shapes and formats.
  nlohmann::ordered_json (*plan)(const OpCase&, Planner, const Machine&);

  std::vector<OpLaw> laws;
  std::vector<OpExample> examples;
  /// A case with the shape that a proof's witness names, if that is small enough to simulate.
  std::optional<OpCase> (*case_of_witness)(const WitnessValues&) = nullptr;
  /// Its proofs are those named `NAME/...`, and those of the shared planners listed here, such as `rows`.
  std::vector<std::string> shared_planners;
  /// For an op whose outputs hold scales or packed codes.
  Steps (*steps_at)(const OpCase&, const std::string& output, std::int64_t index) = nullptr;

  /// The outputs as they are before the op runs. New ones are poisoned, so that a gap shows.
  Outputs prepare(const OpCase& c) const;
};

const std::vector<Op>& all_ops();
const Op& find_op(std::string_view name);

/// Adds an op of the caller's own. Call it before anything reads the catalogue, which is fixed from then on.
void register_op(Op op);

}  // namespace exactile
