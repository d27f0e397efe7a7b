#include "proofs/solver.hpp"

#include <fmt/core.h>
#include <z3++.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <vector>

namespace exactile::proofs {
namespace {

struct Attempt {
  unsigned step_limit;
  unsigned seed;
};

// A nonlinear query that is slow under one seed is often quick under another, so short tries come first.
std::vector<Attempt> attempts(Solver::Effort effort) {
  if (effort == Solver::Effort::linear) return {{300'000, 0}};
  if (effort == Solver::Effort::bits) return {{500'000'000, 0}};
  return {{150'000, 0}, {150'000, 1},   {150'000, 2},  {500'000, 3},
          {500'000, 4}, {2'000'000, 5}, {2'000'000, 6}};
}

/// Z3 has been seen to ignore its step limit. An interrupt gives unknown; if it ignores that too, nothing in
/// this process can be trusted to finish.
z3::check_result check_with_watchdog(z3::solver& solver) {
  constexpr std::chrono::seconds kPatience{120};
  std::promise<void> finished;
  [[maybe_unused]] const auto watchdog = std::async(std::launch::async, [&, done = finished.get_future()] {
    if (done.wait_for(kPatience) == std::future_status::ready) return;
    solver.ctx().interrupt();
    if (done.wait_for(kPatience) == std::future_status::ready) return;
    fmt::print(stderr, "exactile: the solver hangs; nothing is proved\n");
    std::_Exit(2);
  });
  const std::promise<void> ready_on_leaving = std::move(finished);
  return solver.check();
}

std::uint64_t steps_taken(const z3::solver& solver) {
  const z3::stats statistics = solver.statistics();
  for (unsigned i = 0; i < statistics.size(); ++i) {
    if (statistics.key(i) == "rlimit count" && statistics.is_uint(i)) return statistics.uint_value(i);
  }
  return 0;
}

std::map<std::string, std::string> numerals_of(const z3::model& model) {
  std::map<std::string, std::string> values;
  for (unsigned i = 0; i < model.num_consts(); ++i) {
    const z3::func_decl constant = model.get_const_decl(i);
    if (std::string text; model.get_const_interp(constant).is_numeral(text))
      values[constant.name().str()] = text;
  }
  return values;
}

}  // namespace

const Solution& Solver::solve(const std::string& script, Effort effort) {
  const auto [entry, is_new] = known_.try_emplace({effort, script});
  Solution& solution = entry->second;
  if (!is_new) return solution;
  ++queries_;
  for (const auto& [step_limit, seed] : attempts(effort)) {
    // A fresh context keeps one query's answer from depending on the queries before it.
    z3::context context;
    z3::solver solver =
        effort == Effort::bits ? z3::solver(context, "QF_BVFP") : z3::solver(context, z3::solver::simple());
    solver.set("rlimit", step_limit);
    solver.set("random_seed", seed);
    solver.set("ctrl_c", false);
    solver.add(context.parse_string(script.c_str()));
    const z3::check_result result = check_with_watchdog(solver);
    steps_ += steps_taken(solver);
    if (result == z3::unknown) continue;
    solution =
        result == z3::sat ? Solution{Answer::sat, numerals_of(solver.get_model())} : Solution{Answer::unsat};
    break;
  }
  return solution;
}

std::string standalone_script(const std::string& claim, const char* logic, const std::string& script,
                              Answer answer) {
  return fmt::format("; unsat proves: {}\n(set-logic {})\n(set-info :status {})\n{}(check-sat)\n",
                     claim.substr(0, claim.find('\n')), logic, name_of(answer), script);
}

std::string solver_version() { return fmt::format("Z3 {}", Z3_get_full_version()); }

}  // namespace exactile::proofs
