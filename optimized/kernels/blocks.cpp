#include <algorithm>
#include <cmath>

#include "optimized/kernels/block_chunks.hpp"
#include "optimized/kernels/blocks.hpp"
#include "optimized/kernels/map_rows.hpp"
#include "optimized/simd/float_mode.hpp"
#include "optimized/simd/op_loops.hpp"

namespace exactile {
namespace {

using namespace block_chunks;
using simd::BlockOperands;
using simd::Scaling;

template <class Byte>
Rows<Byte> element_rows(const char* name, Byte* data, const Blocks& b, Index bytes) {
  return {name, data, block_rows(b).row_elements * bytes, b.elements() * bytes};
}

template <class Byte>
Rows<Byte> scale_rows(const char* name, Byte* data, const Blocks& b, Index bytes) {
  return {name, data, block_rows(b).row_scales * bytes, b.scales() * bytes};
}

/// A tensor that is left out has no bytes.
Rows<const std::byte> scale_rows(const char* name, const std::optional<TensorView>& tensor, const Blocks& b) {
  return scale_rows(name, tensor ? tensor->data : nullptr, b, tensor ? tensor->format.bytes() : 0);
}

template <std::size_t kInputs, std::size_t kOutputs>
struct BlockTensors {
  const Blocks& blocking;
  std::array<Rows<const std::byte>, kInputs> inputs;
  std::array<Rows<std::byte>, kOutputs> outputs;

  RowPlan<Index> plan(const Machine& machine) const {
    return plan_for(block_rows(blocking).rows, inputs, outputs, machine);
  }

  template <class Body>
  void map(Device& device, Body body) const {
    if (blocking.is_shared) device.took("shared scales");
    if (blocking.width > 1) device.took("neighbours with different scales");
    if (blocking.extent % blocking.block != 0) device.took("a short last block");
    const BlockRows<Index> cut = block_rows(blocking);
    map_rows(device, cut.rows, cut.row_elements, inputs, outputs, body);
  }
};

BlockTensors<1, 2> tensors_of(const Blocked& op, const BlockOutputs& out) {
  const Blocks& b = op.blocking;
  return {b,
          {element_rows("x", op.x.data, b, op.x.format.bytes())},
          {element_rows("out", out.elements, b, 1), scale_rows("scale", out.scales, b, 1)}};
}

template <class Op>
BlockTensors<3, 1> tensors_of(const Op& op, const Format& to, std::byte* out) {
  const Blocks& b = op.blocking;
  return {b,
          {element_rows("x", op.x.data, b, op.x.format.bytes()), scale_rows("scale", op.scale, b),
           scale_rows("zero_point", op.zero_point, b)},
          {element_rows("out", out, b, to.bytes())}};
}

/// `find_scales(count, maxima, codes)` is one of the loops that turn largest magnitudes into scales.
template <class FindScales>
void quantize_blocks(const Launch& launch, const Blocked& op, const Cast& to_element, Scaling scaling,
                     const BlockOutputs& out, FindScales find_scales) {
  const Widener widen(op.x.format, launch.target);
  const Converter narrow(to_element, launch.target);
  const float limit = simd::largest_value(to_element.to);
  tensors_of(op, out).map(launch.device, [&](const Slice<Index>& rows, const auto& from, const auto& to) {
    const DefaultFloatMode mode;
    Scratch scratch;
    std::vector<float> operands;
    for_each_batch(op.blocking, rows, kChunk, [&](const Batch& batch) {
      const std::byte* values = nullptr;
      operands.assign(batch.scales + simd::kScalePadding, 0);
      batch.for_each_chunk(from[0], widen.bytes(), [&](const BlockSpan& chunk, Index offset) {
        values = widen(from[0] + offset * widen.bytes(), chunk.count, scratch);
        simd::raise_maxima(launch.target, chunk, values, operands.data());
      });
      find_scales(batch.scales, operands.data(), to[1] + batch.scale_offset);
      batch.for_each_chunk(from[0], widen.bytes(), [&](const BlockSpan& chunk, Index offset) {
        if (batch.span.count > kChunk) values = widen(from[0] + offset * widen.bytes(), chunk.count, scratch);
        std::byte* scaled = scratch.next();
        simd::scale_blocks(launch.target, scaling, chunk, values, {.scales = operands.data(), .limit = limit},
                           scaled);
        narrow({scaled, to[0] + offset, static_cast<std::size_t>(chunk.count)});
      });
    });
  });
}

/// One launch reduces each row of the tensor, and further ones reduce those results.
float largest_magnitude(const Launch& launch, const std::byte* x, const Format& format, Index count) {
  constexpr Index kRow = 512;
  const Blocks b = {1, count, kRow, 1};
  const Widener widen(format, launch.target);
  std::vector<float> maxima(b.scales());
  auto* bytes = reinterpret_cast<std::byte*>(maxima.data());
  map_rows<1, 1>(launch.device, b.scales(), kRow, {element_rows("magnitudes", x, b, format.bytes())},
                 {scale_rows("maxima", bytes, b, 4)},
                 [&](const Slice<Index>& rows, const auto& from, const auto& to) {
                   Scratch scratch;
                   for_each_batch(b, rows, kChunk, [&](const Batch& batch) {
                     std::array<float, kChunk / kRow + simd::kScalePadding> found{};
                     const std::byte* codes = from[0] + batch.element_offset * format.bytes();
                     simd::raise_maxima(launch.target, batch.span, widen(codes, batch.span.count, scratch),
                                        found.data());
                     std::memcpy(to[0] + 4 * batch.scale_offset, found.data(), 4 * batch.scales);
                   });
                 });
  return maxima.size() == 1 ? maxima[0] : largest_magnitude(launch, bytes, float32(), b.scales());
}

float find_tensor_scale(const Launch& launch, const Nvfp4Quantize& op) {
  const Index count = op.blocking.elements();
  const DefaultFloatMode mode;
  const float amax = count == 0 ? 0 : largest_magnitude(launch, op.x.data, op.x.format, count);
  if (!std::isfinite(amax)) refuse_tensor_scale();
  const float scale = amax / (448 * 6);
  return scale == 0 ? 1 : scale;
}

/// Runs an op whose scales are given. `stages(chunk, codes, operands, scratch, out)` does a chunk, with no
/// scratch if it `is_one_pass`. Without zero points, the operands have zeros.
template <class Op, class Stages>
void apply_scales(const Launch& launch, const Op& op, const Format& precision,
                  const std::optional<TensorView>& tensor_scale, const Format& out_format, std::byte* out,
                  bool is_one_pass, Stages stages) {
  const Widener widen_scales(op.scale.format, launch.target, precision);
  const Widener widen_zero_points(op.zero_point ? op.zero_point->format : float32(), launch.target);
  const int in_bytes = op.x.format.bytes();
  const int out_bytes = out_format.bytes();
  tensors_of(op, out_format, out)
      .map(launch.device, [&](const Slice<Index>& rows, const auto& from, const auto& to) {
        Scratch scratch;
        const DefaultFloatMode mode;
        std::vector<float> scales;
        std::vector<float> zero_points;
        for_each_batch(op.blocking, rows, 8 * kChunk, [&](const Batch& batch) {
          widen_scales.fill(from[1] + batch.scale_offset * widen_scales.bytes(), batch.scales, scales,
                            scratch);
          if (tensor_scale) {
            auto* bytes = reinterpret_cast<std::byte*>(scales.data());
            simd::broadcast(launch.target, {false, Operation::multiply, Arithmetic::ieee}, {1, batch.scales},
                            bytes, tensor_scale->data, bytes);
          }
          zero_points.resize(scales.size());
          if (op.zero_point) {
            widen_zero_points.fill(from[2] + batch.scale_offset * widen_zero_points.bytes(), batch.scales,
                                   zero_points, scratch);
          }
          batch.for_each_chunk(
              in_bytes >= out_bytes ? from[0] : to[0], std::max(in_bytes, out_bytes),
              [&](const BlockSpan& chunk, Index offset) {
                stages(chunk, from[0] + offset * in_bytes, {scales.data(), zero_points.data()}, scratch,
                       to[0] + offset * out_bytes);
              },
              is_one_pass ? batch.span.count : kChunk);
        });
      });
}

const std::byte* scaled(const Launch& launch, Scaling scaling, const BlockSpan& chunk,
                        const std::byte* values, const BlockOperands& operands, std::byte* out) {
  simd::scale_blocks(launch.target, scaling, chunk, values, operands, out);
  return out;
}

bool is_byte_integer(const Format& format) { return format.is_integer() && format.bytes() == 1; }

}  // namespace

RowPlan<Index> plan_for(const Blocked& op, const Machine& machine) {
  return tensors_of(op, {}).plan(machine);
}

RowPlan<Index> plan_for(const QuantizeLinear& op, const Machine& machine) {
  return tensors_of(op, op.to_element.to, nullptr).plan(machine);
}

RowPlan<Index> plan_for(const BlockDequantize& op, const Machine& machine) {
  return tensors_of(op, op.to, nullptr).plan(machine);
}

void mx_quantize(const Launch& launch, const MxQuantize& op, const BlockOutputs& out) {
  quantize_blocks(launch, op, op.to_element,
                  op.format == MxFormat::mxint8 ? Scaling::divide : Scaling::multiply_and_clamp, out,
                  [&](Index count, float* maxima, std::byte* codes) {
                    simd::mx_scales(launch.target, op, count, maxima, codes);
                  });
}

void nvfp4_quantize(const Launch& launch, const Nvfp4Quantize& op, const BlockOutputs& out) {
  const float g = op.finds_tensor_scale
                      ? find_tensor_scale(launch, op)
                      : std::bit_cast<float>(static_cast<std::uint32_t>(given_tensor_scale(op)));
  std::memcpy(out.tensor_scale, &g, sizeof g);
  quantize_blocks(launch, op, op.to_element, Scaling::multiply_and_clamp, out,
                  [&](Index count, float* maxima, std::byte* codes) {
                    simd::nvfp4_scales(launch.target, g, count, maxima, codes);
                  });
}

void quantize_linear(const Launch& launch, const QuantizeLinear& op, std::byte* out) {
  const Format& element = op.to_element.to;
  const Widener widen(op.x.format, launch.target, op.precision);
  // Float32 is wide enough that its quotient rounds to either narrower precision as if once.
  const Widener round_quotient(float32(), launch.target, op.precision);
  std::optional<Converter> narrow;
  if (!is_byte_integer(element) || op.precision != float32()) narrow.emplace(op.to_element, launch.target);
  const auto stages = [&](const BlockSpan& chunk, const std::byte* codes, const BlockOperands& operands,
                          Scratch& scratch, std::byte* to) {
    const std::byte* values = widen(codes, chunk.count, scratch);
    if (!narrow) return simd::quantize_to_bytes(launch.target, element, chunk, values, operands, to);
    values = scaled(launch, Scaling::divide, chunk, values, operands, scratch.next());
    values = round_quotient(values, chunk.count, scratch);
    if (op.zero_point)
      values = scaled(launch, element.is_integer() ? Scaling::round_and_shift : Scaling::shift, chunk, values,
                      operands, scratch.next());
    (*narrow)({values, to, static_cast<std::size_t>(chunk.count)});
  };
  apply_scales(launch, op, op.precision, std::nullopt, element, out, !narrow && op.x.format == float32(),
               stages);
}

void dequantize(const Launch& launch, const BlockDequantize& op, std::byte* out) {
  std::optional<Widener> widen;
  std::optional<Converter> narrow;
  if (!is_byte_integer(op.x.format)) widen.emplace(op.x.format, launch.target);
  if (op.to != float32()) narrow.emplace(default_cast(float32(), op.to), launch.target);
  const Scaling scaling = op.zero_point ? Scaling::shift_and_multiply : Scaling::multiply;
  const auto stages = [&](const BlockSpan& chunk, const std::byte* codes, const BlockOperands& operands,
                          Scratch& scratch, std::byte* to) {
    if (widen) codes = (*widen)(codes, chunk.count, scratch);
    std::byte* values = narrow ? scratch.next() : to;
    widen ? simd::scale_blocks(launch.target, scaling, chunk, codes, operands, values)
          : simd::dequantize_bytes(launch.target, op.x.format, chunk, codes, operands, values);
    if (narrow) (*narrow)({values, to, static_cast<std::size_t>(chunk.count)});
  };
  apply_scales(launch, op, float32(), op.tensor_scale, op.to, out, !widen && !narrow, stages);
}

}  // namespace exactile
