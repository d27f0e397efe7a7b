#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <map>
#include <set>
#include <string>

#include "proofs/checked.hpp"
#include "proofs/report.hpp"
#include "proofs/symbolic.hpp"

namespace exactile::proofs {

/// Named values that a replay shows beside a broken claim.
template <class I>
using Shown = std::initializer_list<std::pair<const char*, I>>;

/// What a proof's body is given when it runs for every input at once.
class SymbolicContext {
 public:
  using Int = Symbolic;

  static Int input(const std::string& name, std::int64_t low, std::int64_t high);
  /// Any index from 0 to `count - 1`.
  static Int index(const std::string& name, const Int& count);
  /// Each of a few constants in turn, as a plain integer.
  static int choose(const std::string& name, std::initializer_list<int> values);

  static void assume(const std::string& in_words, const Condition& condition);
  /// Assumes that the product of positive factors is at most `limit`, without computing one that could
  /// overflow.
  static void assume_product(const std::string& in_words, std::initializer_list<Int> factors,
                             std::int64_t limit);

  static void check(const std::string& claim, const Condition& condition, Shown<Int> shown = {});
  /// A check that, once proved, is also given to the solver for the later ones.
  static void lemma(const std::string& claim, const Condition& condition, Shown<Int> shown = {});
  /// Marks a case that the proof must be able to reach; see `Proof::must_reach`.
  static void reach(const std::string& /*label*/) {}
};

/// The same members for one input, on `int64_t`.
class Replay {
 public:
  using Int = Checked;

  /// Gives an input a value from `low` to `high`.
  using Chooser = std::function<std::int64_t(const std::string& name, std::int64_t low, std::int64_t high)>;

  explicit Replay(Witness witness, Chooser chooser = {})
      : witness_(std::move(witness)), chooser_(std::move(chooser)) {}

  /// With the inputs that the chooser has given.
  const Witness& witness() const { return witness_; }

  Int input(const std::string& name, std::int64_t low, std::int64_t high);
  Int index(const std::string& name, Int count) { return input(name, 0, count.value() - 1); }
  int choose(const std::string& name, std::initializer_list<int> values);
  static void assume(const std::string& in_words, Truth condition);
  static void assume_product(const std::string& in_words, std::initializer_list<Int> factors,
                             std::int64_t limit);
  void check(const std::string& claim, Truth condition, Shown<Int> shown = {});
  void lemma(const std::string& claim, Truth condition, Shown<Int> shown = {}) {
    check(claim, condition, shown);
  }
  void reach(const std::string& label) { reached.insert(label); }

  std::set<std::string> reached;              // labels and claims
  std::map<std::string, std::string> broken;  // claims, with what was shown
  bool meets_assumptions = true;

 private:
  Witness witness_;
  Chooser chooser_;
};

/// A body is a generic lambda that declares inputs, calls a planner, and checks claims about the plan.
struct Proof {
  template <std::invocable<Replay&> Body>
  explicit Proof(Body body, std::vector<std::string> labels = {})
      : symbolic(body), concrete(body), must_reach(std::move(labels)) {}

  std::function<void(SymbolicContext&)> symbolic;
  std::function<void(Replay&)> concrete;
  std::vector<std::string> must_reach;
};

/// Explores every path. A claim that no input reaches, like a solver's unknown, keeps the proof from passing.
Report prove(const Proof& proof, const Exporter& exporter = {});

template <std::invocable<Replay&> Body>
Report prove(Body body) {
  return prove(Proof(body), {});
}

/// Runs the body on one input. `chooser` gives whatever the witness lacks.
Replay replay(const Proof& proof, const Witness& witness, const Replay::Chooser& chooser = {});

/// The integer type of a body's context.
template <class Context>
using IntOf = std::remove_reference_t<Context>::Int;

}  // namespace exactile::proofs
