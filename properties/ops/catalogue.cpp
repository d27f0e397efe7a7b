#include <algorithm>
#include <atomic>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "properties/ops/families.hpp"

namespace exactile {
namespace {

std::atomic<bool> is_fixed = false;

std::vector<Op>& catalogue() {
  static std::vector<Op> ops = [] {
    std::vector<Op> list;
    for (const auto family :
         {decompress_ops, broadcast_ops, rowwise_ops, scatter_ops, mx_ops, nvfp4_ops, linear_ops})
      std::ranges::move(family(), std::back_inserter(list));
    return list;
  }();
  return ops;
}

}  // namespace

const std::vector<Op>& all_ops() {
  is_fixed.store(true, std::memory_order_relaxed);
  return catalogue();
}

void register_op(Op op) {
  require(
      op.draw && op.outputs && op.reference && op.kernel && op.plan && op.paths.contains(Planner::balanced),
      "op '{}' needs draw, outputs, reference, kernel, plan and the paths of a balanced planner", op.name);
  require(!op.name.empty() &&
              op.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos,
          "an op's name is lower-case letters, digits and underscores, not '{}'", op.name);
  require(std::ranges::count(catalogue(), op.name, &Op::name) == 0, "there is already an op '{}'", op.name);
  // Checks and callers hold references into the catalogue.
  require(!is_fixed, "op '{}' must be registered before the catalogue is first read", op.name);
  catalogue().push_back(std::move(op));
}

const Op& find_op(std::string_view name) { return find_named(all_ops(), name, "op"); }

Outputs Op::prepare(const OpCase& c) const {
  constexpr std::byte kUnlikelyResult{0x5A};
  Outputs all = outputs(c);
  for (auto& [key, out] : all) {
    out.own();
    out.bytes.resize(element_count(out.shape) * out.format.bytes(), kUnlikelyResult);
  }
  return all;
}

const Tensor& OpCase::tensor(const std::string& key) const {
  const auto found = tensors.find(key);
  require(found != tensors.end(), "{} needs {}=FILE", op, key);
  return found->second;
}

std::string OpCase::word(const std::string& key) const {
  if (const auto given = attributes.find(key); given != attributes.end()) return given->second;
  const std::string& fallback = find_named(find_op(op).parameters, key, "key").fallback;
  require(!fallback.empty(), "{} needs a value for {}", op, key);
  return fallback;
}

std::int64_t OpCase::integer(const std::string& key) const {
  const std::string text = word(key);
  const std::optional<std::int64_t> value = parse_number<std::int64_t>(text);
  if (!value) throw InputError("{} must be a whole number, not '{}'", key, text);
  return *value;
}

bool OpCase::flag(const std::string& key) const {
  return find_name(spellings("false", "true", "0", "1"), word(key), "value for " + key) % 2 == 1;
}

OpCase OpCase::with(const std::map<std::string, std::string>& changes) const {
  OpCase changed = *this;
  for (const auto& [key, value] : changes) changed.attributes[key] = value;
  return changed;
}

}  // namespace exactile
