#include "core/ops/scatter.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"

namespace exactile {
namespace {

struct Target {
  std::int64_t batch;
  std::int64_t step;
  auto operator<=>(const Target&) const = default;
};

Target target_of(const Scatter& op, std::int64_t batch, const std::byte* index) {
  const auto value = [&](int position) -> std::int64_t {
    const Code code = load_code(index, position, op.in.indices.format.bytes());
    return op.in.indices.format.bits == 32 ? static_cast<std::int32_t>(code)
                                           : static_cast<std::int64_t>(code);
  };
  return op.index_rank() == 1 ? Target{batch, value(0)} : Target{value(0), value(1)};
}

const std::byte* entry_of(const Scatter& op, std::int64_t batch) {
  return op.in.indices.data + batch * op.index_rank() * op.in.indices.format.bytes();
}

void require_tensors(const ScatterInputs& in) {
  require(in.var.shape.size() == in.updates.shape.size(),
          "rule 1: var has rank {} and updates rank {}; they must be equal", in.var.shape.size(),
          in.updates.shape.size());
  for (const auto& [tensor, name] : {std::pair{&in.var, "var"},
                                     {&in.indices, "indices"},
                                     {&in.updates, "updates"},
                                     {&in.scales, "scales"}}) {
    require(tensor->size() > 0, "rule 2: {} must not be empty", name);
  }
  require_format(in.var, "rule 3: var", {"int8", "hifloat8", "float8_e4m3fn", "float8_e5m2"});
  require_format(in.indices, "rule 3: indices", {"int32", "int64"});
  require_format(in.updates, "rule 3: updates", {"float16", "bfloat16"});
  require_format(in.scales, "rule 3: scales", {"float32", "bfloat16"});
  if (in.zero_points) require_format(*in.zero_points, "rule 3: zero_points", {"int32", "bfloat16"});
}

Cast quantization_of(const ScatterInputs& in) {
  const bool is_hifloat8 = in.var.format.family == Family::hifloat8;
  require(is_hifloat8 ? in.round_mode == "round" || in.round_mode == "hybrid" : in.round_mode == "rint",
          "rule 8: round_mode for {} must be {}, not '{}'", in.var.format.name,
          is_hifloat8 ? "'round' or 'hybrid'" : "'rint'", in.round_mode);
  Cast cast = default_cast(find_format("float32"), in.var.format, true);
  cast.policy.nan = OnNan::zero;
  if (in.round_mode == "hybrid") cast.policy.rounding = Rounding::hybrid;
  return cast;
}

void require_extents(const ScatterInputs& in, std::size_t axis) {
  const Shape& var = in.var.shape;
  const Shape& updates = in.updates.shape;
  const Shape& indices = in.indices.shape;
  require(updates[0] == indices[0], "rule 11: updates has {} batches and indices {}; they must be equal",
          updates[0], indices[0]);
  for (std::size_t d = 0; d < var.size(); ++d) {
    const bool may_be_less = d == 0 || d == axis;
    require(may_be_less ? updates[d] <= var[d] : updates[d] == var[d],
            "rule 11: extent {} of updates is {}, and must be {} var's, {}", d, updates[d],
            may_be_less ? "at most" : "equal to", var[d]);
  }
  if (indices.size() != 1 && indices != Shape{indices[0], 2})
    throw InputError("rule 12: indices must have shape [n] or [n, 2], not {}", to_string(indices));
}

}  // namespace

Scatter describe_scatter(ScatterInputs inputs) {
  for (TensorView* tensor : {&inputs.var, &inputs.indices, &inputs.updates}) {
    if (tensor->shape.empty()) tensor->shape = {1};
  }
  const ScatterInputs& in = inputs;
  require_tensors(in);
  const Shape& shape = in.updates.shape;
  const std::int64_t rank = std::ssize(shape);
  require(rank >= 3 && rank <= 8, "rule 4: the rank must be 3 to 8, not {}", rank);
  require(in.reduce == "update", "rule 5: reduce must be 'update', not '{}'", in.reduce);
  const std::int64_t axis = in.axis < 0 ? in.axis + rank : in.axis;
  require(axis >= 1 && axis <= rank - 2,
          "rule 6: axis {} must be neither the first nor the last of {} dimensions", in.axis, rank);
  require(in.quant_axis == -1 || in.quant_axis == rank - 1,
          "rule 7: quant_axis must be the last, -1 or {}, not {}", rank - 1, in.quant_axis);
  const Cast quantization = quantization_of(in);
  const std::int64_t channels = shape.back();
  require(in.scales.size() == channels, "rule 9: scales must have {} elements, one a channel, not {}",
          channels, in.scales.size());
  const std::int64_t zero_points = in.zero_points ? in.zero_points->size() : 0;
  require(zero_points == 0 || zero_points == channels,
          "rule 10: zero_points must have {} elements or none, not {}", channels, zero_points);
  require_extents(in, axis);

  const auto product = [&](std::int64_t from, std::int64_t to) {
    return std::accumulate(shape.begin() + from, shape.begin() + to, std::int64_t{1}, std::multiplies{});
  };
  return {in,       shape[0],        product(1, axis),   shape[axis],     product(axis + 1, rank),
          channels, in.var.shape[0], in.var.shape[axis], zero_points > 0, quantization};
}

std::int64_t Scatter::destination(std::int64_t batch, std::int64_t head, const std::byte* index) const {
  const Target target = target_of(*this, batch, index);
  return scatter_destination(target.batch, head, target.step, heads, var_steps, step_size);
}

std::int64_t Scatter::destination(std::int64_t batch, std::int64_t head) const {
  return destination(batch, head, entry_of(*this, batch));
}

void require_valid_indices(const Scatter& op) {
  std::vector<std::pair<Target, std::int64_t>> targets;
  for (std::int64_t i = 0; i < op.batches; ++i) {
    const Target target = target_of(op, i, entry_of(op, i));
    require(target.batch >= 0 && target.batch < op.var_batches, "indices[{}] names batch {}, outside 0..{}",
            i, target.batch, op.var_batches - 1);
    require(target.step >= 0 && target.step <= op.var_steps - op.steps,
            "indices[{}] is position {}, outside 0..{}: {} steps must fit in {}", i, target.step,
            op.var_steps - op.steps, op.steps, op.var_steps);
    if (op.index_rank() == 2) targets.emplace_back(target, i);
  }
  std::ranges::sort(targets);
  for (std::size_t k = 1; k < targets.size(); ++k) {
    const auto& [a, i] = targets[k - 1];
    const auto& [b, j] = targets[k];
    require(a.batch != b.batch || b.step - a.step >= op.steps,
            "indices[{}] and indices[{}] overlap: both write position {} of batch {}", std::min(i, j),
            std::max(i, j), b.step, b.batch);
  }
}

}  // namespace exactile
