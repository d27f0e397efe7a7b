// Ops as a user would write them for a CPU, judged by their outputs alone.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "optimized/converter.hpp"
#include "properties/faults/seeded_fault.hpp"
#include "properties/faults/typical_test.hpp"
#include "properties/ops/op_judge.hpp"
#include "reference/arithmetic.hpp"

namespace exactile::faults {
namespace {

using Index = std::int64_t;

std::vector<float> floats_of(const Tensor& tensor) {
  std::vector<float> values(tensor.size());
  Converter(Conversion({tensor.format, find_format("float32")}))(
      {tensor.data(), reinterpret_cast<std::byte*>(values.data()), values.size()});
  return values;
}

void decompress(Planted planted, const OpCase& c, Outputs& outputs) {
  const reference::Floats half("float16");
  const Tensor& packed = c.tensor("packed");
  Tensor& out = outputs.at("out");
  const bool fused = c.flag("fused");
  for (Index i = 0; i < out.size(); ++i) {
    const Index word = planted("adjacent-nibbles") ? i / 4 : i / 16 * 4 + i % 4;
    const Index nibble =
        planted("adjacent-nibbles") ? i % 4 : (i % 16 / 4) ^ (planted("reads-high-first") ? 1 : 0);
    const Code bits = packed.at(word) >> 4 * nibble & (planted("borrows-a-bit") ? 31 : 15);
    Code q = half.from_integer(bits);
    if (planted("offset-8") || (planted("sign-extends") && bits >= 8))
      q = half.subtract(q, half.from_integer(planted("offset-8") ? 8 : 16));
    const Index group = (planted("scale-by-block") ? i / 16 * 16 : i) / (4 * packed.shape.back());
    const Code scale = c.tensor("scale").at(group);
    const Code bias = c.tensor("bias").at(group);
    out.set(i, fused || planted("always-fuses") ? half.fused_multiply_add(q, scale, bias)
                                                : half.add(half.multiply(q, scale), bias));
  }
}

/// Glow's rule, with a float32 scale.
void quantize_rows(Planted planted, const OpCase& c, Outputs& outputs) {
  const std::vector<float> x = floats_of(c.tensor("x"));
  const Index columns = c.tensor("x").shape[1];
  const bool nibbles = c.word("layout") == "uint4_fused";
  const float levels = nibbles ? 15 : 255;
  Tensor& out = outputs.at("out");
  for (Index r = 0; r < out.shape[0]; ++r) {
    const std::span row = std::span(x).subspan(r * columns, columns);
    const std::span measured = planted("range-of-first-row") ? std::span(x).first(columns) : row;
    float low = std::ranges::min(measured);
    float high = std::ranges::max(measured);
    if (planted("range-has-zero")) std::tie(low, high) = std::pair(std::min(low, 0.0F), std::max(high, 0.0F));
    const float flat = planted("flat-too-soon") ? 1e-6F : 1e-10F;
    const double exact =
        high - low < flat && !planted("zero-scale") ? 1 : (static_cast<double>(high) - low) / levels;
    const auto scale = static_cast<float>(exact);
    std::byte* bytes = &out.bytes[r * out.shape[1]];
    if (nibbles && !planted("stale-nibbles")) std::fill_n(bytes, columns / 2, std::byte{});
    for (Index i = 0; i < columns; ++i) {
      if (planted("last-pair-lost") && i >= columns / 4 * 4) break;
      const double q =
          std::round(planted("unrounded-scale") ? (row[i] - low) / exact : (row[i] - low) / scale);
      const auto code = static_cast<std::byte>(std::isfinite(q) ? std::clamp<double>(q, 0, levels) : 0);
      const Index place = planted("split-halves") ? 2 * (i % (columns / 2)) + i / (columns / 2)
                                                  : i ^ (planted("writes-high-first") ? 1 : 0);
      nibbles ? bytes[place / 2] |= code << place % 2 * 4 : bytes[i] = code;
    }
    const std::array trailer = planted("trailer-swapped") ? std::array{low, scale} : std::array{scale, low};
    std::memcpy(bytes + out.shape[1] - sizeof trailer, trailer.data(), sizeof trailer);
  }
}

Code to_int8(Planted planted, float y) {
  if (std::isnan(y)) return 0;
  if (planted("narrows-first") && std::abs(y) < 1e9F)
    return static_cast<Code>(static_cast<Index>(std::nearbyint(y)));
  return static_cast<Code>(static_cast<Index>(
      std::clamp(std::nearbyint(y), planted("symmetric-clamp") ? -127.0F : -128.0F, 127.0F)));
}

void scatter(Planted planted, const OpCase& c, Outputs& outputs) {
  const Shape& shape = c.tensor("updates").shape;
  const Index axis = (c.integer("axis") + std::ssize(shape)) % std::ssize(shape);
  const Index heads = element_count({shape.begin() + 1, shape.begin() + axis});
  const Index step_size = element_count({shape.begin() + axis + 1, shape.end()});
  const Index slab_size = shape[axis] * step_size;
  const std::vector<float> x = floats_of(c.tensor("updates"));
  const std::vector<float> scales = floats_of(c.tensor("scales"));
  const std::vector<float> zero_points =
      c.tensors.contains("zero_points") ? floats_of(c.tensor("zero_points")) : std::vector<float>{};
  const Tensor& indices = c.tensor("indices");
  const bool multiplies = c.flag("reciprocal_scale");
  Tensor& var = outputs.at("out");
  for (Index slab = 0; slab < shape[0] * heads; ++slab) {
    const Index rank = std::ssize(indices.shape);
    const Index batch = rank == 2 && !planted("batch-ignored")
                            ? static_cast<Index>(indices.at(slab / heads * 2))
                            : slab / heads;
    auto step = static_cast<Index>(indices.at((slab / heads + 1) * rank - 1));
    if (planted("last-slot-clamped"))
      step = std::max<Index>(std::min(step, var.shape[axis] - shape[axis] - 1), 0);
    const Index start =
        ((batch * heads + slab % heads) * (planted("stride-of-updates") ? shape[axis] : var.shape[axis]) +
         step) *
        step_size;
    for (Index i = 0; i < slab_size; ++i) {
      const Index channel = (planted("scale-by-row") ? i / shape.back() : i) % shape.back();
      const float value = x[slab * slab_size + i];
      float y = multiplies ? value * scales[channel] : value / scales[channel];
      if (planted("reciprocal") && !multiplies) y = value * (1 / scales[channel]);
      if (!zero_points.empty())
        y = (planted("zero-point-after") ? std::nearbyint(y) : y) + zero_points[channel];
      var.set(start + i, to_int8(planted, y));
    }
    if (planted("pads-the-last-step") && slab_size % 4 != 0 && start + slab_size < var.size())
      var.set(start + slab_size, 0);
  }
}

void add(SeededFaults& faults, const char* op_name, void (*call)(Planted, const OpCase&, Outputs&),
         const std::map<std::string, std::string>& attributes,
         const std::map<std::string, std::string>& formats, const std::vector<NamedFault>& rows) {
  std::map<std::string, std::string> pins = attributes;
  pins.insert(formats.begin(), formats.end());
  add_named_faults(faults, rows, [&](Planted planted) -> Specimen {
    const OpSubject subject{op_name, [=](const OpCase& c, Outputs& outputs) {
                              call(planted, c, outputs);
                              return true;
                            }};
    return {.name = fmt::format("host {} {}", op_name, pins),
            .default_check =
                [=](std::uint64_t seed) {
                  return judge_op(find_op(op_name), subject, {.seed = seed, .pins = pins});
                },
            .passes_typical_test =
                [=] { return passes_typical_test(find_op(op_name), attributes, subject.call); }};
  });
}

}  // namespace

void add_op_faults(SeededFaults& faults) {
  add(faults, "decompress_int4", decompress, {}, {},
      {{"P1", "adjacent-nibbles",
        "Decompression takes a word's nibbles in turn, where they are interleaved."},
       {"P1", "reads-high-first", "Decompression takes each byte's high nibble first.", {"packing"}},
       {"P2", "sign-extends", "Decompression takes unsigned codes as two's complement."},
       {"P2", "offset-8", "Decompression subtracts 8 from each code."},
       {"P2", "borrows-a-bit", "Decompression masks five bits, and so takes one of the neighbour's."},
       {"Q5", "scale-by-block", "Decompression takes one scale for a block that spans two groups."},
       {"R5",
        "always-fuses",
        "Decompression rounds once where it should round twice.",
        {"wrong-attribute"}}});
  add(faults, "rowwise_quantize", quantize_rows, {{"layout", "uint8_fused"}}, {},
      {{"Q3", "zero-scale", "A constant row gets a scale of zero."},
       {"Q3", "flat-too-soon", "A tiny row is taken for a constant one."},
       {"Q4", "range-has-zero", "A row's range is widened to include zero."},
       {"Q4", "unrounded-scale", "Codes use the scale before it is rounded to float32.", {"rounding"}},
       {"Q4", "trailer-swapped", "A row's scale and offset are stored in each other's place."},
       {"Q5", "range-of-first-row", "Every row takes the first row's range."}});
  add(faults, "rowwise_quantize", quantize_rows, {{"layout", "uint4_fused"}}, {},
      {{"P1", "writes-high-first", "The even column goes in the high nibble.", {"packing"}},
       {"P1", "split-halves", "The first half of a row goes in the low nibbles, and the second in the high."},
       {"P3", "stale-nibbles", "Codes are ORed into an output that was not cleared."},
       {"P3", "last-pair-lost", "Codes are packed four at a time, and an odd last byte is lost."}});
  add(faults, "quant_update_scatter", scatter, {}, {{"var.format", "int8"}},
      {{"Q1",
        "zero-point-after",
        "The zero point is added after rounding, where the op adds it before.",
        {"rounding"}},
       {"Q1", "reciprocal", "The divide is a multiply by the reciprocal."},
       {"Q2", "narrows-first", "The result is narrowed to int8 without a clamp.", {"overflow"}},
       {"Q2", "symmetric-clamp", "The clamp is to -127, not -128."},
       {"Q5", "scale-by-row", "Scales are indexed by row, not by channel."},
       {"K1", "last-slot-clamped", "An update that ends on the last step is moved back by one."},
       {"K1", "pads-the-last-step", "A slab is padded to a word, over the step after it.", {"out-of-bounds"}},
       {"K2", "stride-of-updates", "The cache is indexed with the stride of the updates."},
       {"K2", "batch-ignored", "The batch of a rank-2 index is ignored."}});
}

}  // namespace exactile::faults
