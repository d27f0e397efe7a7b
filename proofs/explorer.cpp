#include "proofs/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proofs/script.hpp"

namespace exactile::proofs {
namespace {

constexpr std::uint64_t kMaxPaths = 100'000;
constexpr std::size_t kMaxBranches = 200;  // on one path

thread_local Explorer* current_explorer = nullptr;

struct Infeasible : std::exception {};
struct TooLong : std::exception {};

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

bool comes_before(const Witness& a, const Witness& b) {
  return std::ranges::lexicographical_compare(a, b, {}, &Witness::value_type::second,
                                              &Witness::value_type::second);
}

std::string assertion(const char* relation, const std::string& input, const Big& value) {
  return fmt::format("(assert ({} |{}| {}))\n", relation, input, smt_number(value));
}

}  // namespace

Explorer& Explorer::current() {
  if (current_explorer == nullptr) throw std::logic_error("a symbolic integer was used outside a proof");
  return *current_explorer;
}

Report Explorer::run() {
  pending_ = {{}};
  for (std::uint64_t runs = 0; !pending_.empty() && runs < kMaxPaths; ++runs) run_path();
  if (!pending_.empty())
    report_.unknowns.push_back(fmt::format("the body has more than {} paths", kMaxPaths));

  if (report_.path_witnesses.empty())
    report_.unknowns.emplace_back("no input was found that meets the assumptions");
  if (report_.claims.empty()) report_.unknowns.emplace_back("the body claims nothing");
  for (const auto& labels : {proof_.must_reach, report_.claims}) {
    for (const std::string& label : labels) {
      const bool is_implicit = label == kNoOverflow || label == kNoDivisionByZero;
      if (!is_implicit && !reached_.contains(label))
        report_.unknowns.push_back(fmt::format("no input reaches '{}'", label));
    }
  }
  report_.queries = solver_.queries();
  report_.solver_steps = solver_.steps();
  return report_;
}

void Explorer::run_path() {
  decisions_ = std::move(pending_.back());
  pending_.pop_back();
  next_decision_ = 0;
  branches_ = 0;
  path_ = {};
  inputs_.clear();

  const auto restore = [](Explorer** slot) { *slot = nullptr; };
  const std::unique_ptr<Explorer*, decltype(restore)> scope(&(current_explorer = this), restore);
  try {
    SymbolicContext context;
    proof_.symbolic(context);
    witness_path();
  } catch (const Infeasible&) {
    return;
  } catch (const TooLong&) {
    add_once(report_.unknowns, "a path does not end; a loop over a symbolic size needs a closed form");
    pending_.clear();
  }
}

// Replaying each path's witness also holds the symbolic run to what int64_t really does.
void Explorer::witness_path() {
  const Query query = path_.query(Formula::constant(true), false);
  const Solution& solution = solve_exactly(exact_script(path_, query));
  if (solution.answer == Answer::unsat) return;
  ++report_.paths;
  if (solution.answer == Answer::unknown) return;
  const Witness witness = witness_of(solution);
  const Replay replayed = replay(proof_, witness);
  const bool agrees =
      replayed.meets_assumptions && std::ranges::all_of(replayed.broken, [&](const auto& broken) {
        return std::ranges::count(report_.refutations, broken.first, &Refutation::claim) != 0;
      });
  if (!agrees) report_.unknowns.push_back("int64_t and the solver disagree at " + to_string(witness));
  reached_.insert(replayed.reached.begin(), replayed.reached.end());
  report_.path_witnesses.push_back(witness);
}

template <class Decide>
std::size_t Explorer::decide(Decide first_time) {
  if (next_decision_ == decisions_.size()) {
    const std::size_t decision = first_time();
    decisions_.push_back(decision);
  }
  return decisions_[next_decision_++];
}

Term Explorer::add_input(const std::string& name, const Interval& range) {
  if (std::ranges::count(inputs_, name, &Input::name) != 0 ||
      name.find_first_of("|\\!*") != std::string::npos) {
    throw std::invalid_argument(fmt::format("input name '{}' is used twice, or has one of | \\ ! *", name));
  }
  if (range.low > range.high) throw Infeasible();
  inputs_.push_back({name, range});
  return path_.add_input(name, range);
}

std::size_t Explorer::pick(std::size_t count) {
  return decide([&] {
    for (std::size_t other = count - 1; other > 0; --other)
      pending_.emplace_back(decisions_).push_back(other);
    return std::size_t{0};
  });
}

const Solution& Explorer::solve_exactly(const std::string& script) {
  return solver_.solve(script, Solver::Effort::thorough);
}

bool Explorer::relaxation_is_unsat(const std::string& claim, const Query& query, bool deep) {
  if (solver_.solve(linear_script(path_, query, deep), Solver::Effort::linear).answer != Answer::unsat)
    return false;
  // A slice may leave out an assumed bound on a product, which its relaxation still has in its ranges.
  export_script(claim, path_.query(query.assertions.back(), false), Answer::unsat);
  return true;
}

bool Explorer::surely(const Formula& condition) {
  if (condition.is(true) || condition.is(false)) return condition.is(true);
  return 0 != decide([&] {
           return relaxation_is_unsat("a branch or a sign", path_.query(!condition, false), false);
         });
}

bool Explorer::branch(const Formula& condition) {
  if (condition.is(true) || condition.is(false)) return condition.is(true);
  if (++branches_ > kMaxBranches) throw TooLong();
  // A way that the solver cannot rule out is taken.
  const bool taken = surely(condition) || (!surely(!condition) && pick(2) == 0);
  path_.add_fact(taken ? condition : !condition);
  return taken;
}

void Explorer::assume(const Formula& condition) {
  if (surely(!condition)) throw Infeasible();
  path_.add_fact(condition);
}

void Explorer::note_assumption(const std::string& in_words) { add_once(report_.assumptions, in_words); }

bool Explorer::oblige(const std::string& claim, const Formula& condition) {
  return 0 != decide([&] {
           add_once(report_.claims, claim);
           ++report_.obligations;
           return condition.is(true) || settle(claim, condition);
         });
}

// The relaxations and the slice can only prove. A counterexample comes from the whole, exact query.
bool Explorer::settle(const std::string& claim, const Formula& condition) {
  const Query sliced = path_.query(!condition, true);
  const Query whole = path_.query(!condition, false);
  for (const bool deep : {false, true}) {
    if (relaxation_is_unsat(claim, sliced, deep) || relaxation_is_unsat(claim, whole, deep)) return true;
  }
  const std::string script = exact_script(path_, whole);
  const Answer answer = solve_exactly(script).answer;
  export_script(claim, whole, answer);
  if (answer == Answer::sat) refute(claim, script);
  if (answer == Answer::unknown) add_once(report_.unknowns, fmt::format("the solver gave up on '{}'", claim));
  return answer == Answer::unsat;
}

void Explorer::export_script(const std::string& claim, const Query& query, Answer answer) {
  if (!exporter_) return;
  const std::string script = exact_script(path_, query);
  if (exported_.insert(script).second) exporter_(standalone_script(claim, "QF_NIA", script, answer));
}

Witness Explorer::witness_of(const Solution& solution) const {
  Witness witness;
  for (const auto& [name, range] : inputs_) {
    const auto value = solution.model.find(name);
    witness.emplace_back(name, value == solution.model.end() ? static_cast<std::int64_t>(range.low)
                                                             : std::stoll(value->second));
  }
  return witness;
}

void Explorer::refute(const std::string& claim, std::string script) {
  Witness witness = witness_of(solve_exactly(script));
  bool is_least = true;
  const auto best = std::ranges::find(report_.refutations, claim, &Refutation::claim);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const std::string& name = inputs_[i].name;
    // Small witnesses are the usual ones, so the search widens from the bottom before it halves.
    Big stride = 0;
    for (Big low = inputs_[i].range.low; low < witness[i].second; stride = 4 * stride + 3) {
      const Big limit = low + std::min(stride, (witness[i].second - low) / 2);
      const Solution& smaller = solve_exactly(script + assertion("<=", name, limit));
      if (smaller.answer == Answer::sat) {
        witness = witness_of(smaller);
      } else {
        is_least = is_least && smaller.answer == Answer::unsat;
        low = limit + 1;
      }
    }
    script += assertion("=", name, witness[i].second);
    const Witness settled(witness.begin(), witness.begin() + static_cast<std::ptrdiff_t>(i) + 1);
    if (best != report_.refutations.end() && comes_before(best->witness, settled)) {
      best->is_least = best->is_least && is_least;
      return;
    }
  }
  const Replay replayed = replay(proof_, witness);
  const auto broken = replayed.broken.find(claim);
  if (broken == replayed.broken.end()) {
    report_.unknowns.push_back(
        fmt::format("a witness against '{}' does not replay: {}", claim, to_string(witness)));
    return;
  }
  reached_.insert(claim);
  Refutation& refutation = best == report_.refutations.end() ? report_.refutations.emplace_back() : *best;
  refutation = {claim, witness, broken->second, refutation.is_least && is_least};
}

Report prove(const Proof& proof, const Exporter& exporter) { return Explorer(proof, exporter).run(); }

}  // namespace exactile::proofs
