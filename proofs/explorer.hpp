#pragma once

#include "proofs/path.hpp"
#include "proofs/prove.hpp"
#include "proofs/solver.hpp"

namespace exactile::proofs {

/// Runs a proof's body once for each feasible path, and settles the obligations that it meets on the way.
class Explorer {
 public:
  Explorer(const Proof& proof, const Exporter& exporter) : proof_(proof), exporter_(exporter) {}

  /// The one whose body this thread is running.
  static Explorer& current();
  Report run();

  Path& path() { return path_; }
  Term add_input(const std::string& name, const Interval& range);
  /// Which way this run goes. If the other way is feasible too, it is left for a later run.
  bool branch(const Formula& condition);
  /// The same among `count` ways that are all feasible.
  std::size_t pick(std::size_t count);
  void assume(const Formula& condition);
  void note_assumption(const std::string& in_words);
  /// Whether the claim is proved on this path.
  bool oblige(const std::string& claim, const Formula& condition);
  /// Whether a quick try proves it.
  bool surely(const Formula& condition);

 private:
  struct Input {
    std::string name;
    Interval range;
  };

  template <class Decide>
  std::size_t decide(Decide first_time);
  void run_path();
  void witness_path();
  bool settle(const std::string& claim, const Formula& condition);
  const Solution& solve_exactly(const std::string& script);
  bool relaxation_is_unsat(const std::string& claim, const Query& query, bool deep);
  void export_script(const std::string& claim, const Query& query, Answer answer);
  Witness witness_of(const Solution& solution) const;
  void refute(const std::string& claim, std::string script);

  const Proof& proof_;
  const Exporter& exporter_;
  Solver solver_;
  Report report_;
  std::set<std::string> reached_;
  std::set<std::string> exported_;
  std::vector<std::vector<std::size_t>> pending_;

  // The run in progress. Runs that share a beginning share its recorded decisions, and so ask nothing twice.
  Path path_;
  std::vector<Input> inputs_;
  std::vector<std::size_t> decisions_;
  std::size_t next_decision_ = 0;
  std::size_t branches_ = 0;
};

}  // namespace exactile::proofs
