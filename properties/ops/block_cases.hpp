#pragma once

#include "core/ops/blocks.hpp"
#include "optimized/kernels/blocks.hpp"
#include "properties/ops/op.hpp"
#include "properties/ops/plan_json.hpp"
#include "properties/ops/values.hpp"
#include "reference/ops/blocks.hpp"

// What the records of the MX, NVFP4 and ONNX ops share.

namespace exactile {

/// A tensor's shape, and how it is cut.
struct BlockShape {
  Shape shape;
  BlockAxis blocks;

  std::int64_t axis() const { return blocks.axis < 0 ? blocks.axis + std::ssize(shape) : blocks.axis; }
  Shape scale_shape() const;
  std::map<std::string, std::string> attributes() const;
};

/// One of a transformer's weight matrices.
inline Shape weights_shape() { return {768, 3072}; }

/// Any rank and axis, with whole and short blocks; now and then more than the kernels take at once.
BlockShape draw_block_shape(Draw& draw, std::int64_t block_size);
/// The tensor that a witness of the `blocks` proofs names, unless it is too large.
std::optional<BlockShape> witness_shape(const WitnessValues& values);

/// For an op's record: `make` draws the rest of a case for a shape.
template <OpCase (*kMake)(const BlockShape&, Draw&)>
std::optional<OpCase> block_witness(const WitnessValues& values) {
  const std::optional<BlockShape> shape = witness_shape(values);
  RandomDraw draw(1);
  return shape ? std::optional(kMake(*shape, draw)) : std::nullopt;
}

const char* draw_wide_format(Draw& draw);
/// Values to quantize, with maxima on the edges of binades and blocks at the ends of the scale's range.
Tensor draw_block_values(Draw& draw, const Shape& shape);

std::optional<TensorView> optional_tensor(const OpCase& c, const std::string& key);
std::vector<std::string_view> block_paths(bool has_shared_scales);

inline Steps scales_are_exact(const OpCase& /*c*/, const std::string& output, std::int64_t /*index*/) {
  return output == "out" ? Steps::whole : Steps::none;
}

bool decodes_to_the_product(const BlockDequantize& op, const Tensor& out);

/// Completes the record of an op that `kDescribe` turns into a `BlockDequantize`.
template <BlockDequantize (*kDescribe)(const OpCase&)>
Op block_decoder(Op op) {
  op.outputs = [](const OpCase& c) {
    const BlockDequantize decoder = kDescribe(c);
    return Outputs{{"out", Tensor{decoder.to, decoder.x.shape}}};
  };
  op.reference = [](const OpCase& c, Outputs& out) {
    reference::dequantize(kDescribe(c), out.at("out").data());
  };
  op.kernel = [](const Launch& launch, const OpCase& c, Outputs& out) {
    dequantize(launch, kDescribe(c), out.at("out").data());
  };
  op.plan = [](const OpCase& c, Planner, const Machine& machine) {
    return row_plan_json("rows", plan_for(kDescribe(c), machine));
  };
  op.laws.push_back({"product",
                     "Each value is its element times its scales, to within the format's rounding.",
                     [](const OpModel& model, const OpCase& c) {
                       return decodes_to_the_product(kDescribe(c), model(c).at("out"));
                     }});
  return op;
}

}  // namespace exactile
