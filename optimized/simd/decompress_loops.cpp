#include <algorithm>
#include <tuple>

#include "optimized/simd/float_mode.hpp"
#include "optimized/simd/op_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/simd/decompress_loops.cpp"
#include <hwy/foreach_target.h>

#include "optimized/simd/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace exactile::HWY_NAMESPACE {
namespace {

constexpr std::int64_t kBlockValues = 16;

/// Values `first` on of one block. Value 4k + j is nibble k of word j.
Floats block_codes(const std::byte* block, std::int64_t first) {
  struct Tables {
    std::array<std::uint32_t, kBlockValues> byte;
    std::array<std::uint32_t, kBlockValues> shift;
  };
  static constexpr Tables kTables = [] {
    Tables tables{};
    for (std::uint32_t v = 0; v < kBlockValues; ++v) {
      tables.byte[v] = v % 4 * 2 + v / 8;
      tables.shift[v] = v / 4 % 2 * 4;
    }
    return tables;
  }();
  const Bits words = Lanes<std::uint64_t>(load_code(block, 0, 8)).as<std::uint32_t>();
  const Bits bytes =
      hn::TableLookupBytes(words.raw, load<std::uint32_t, std::uint32_t>(&kTables.byte[first]).raw);
  return to_floats(bytes >> load<std::uint32_t, std::uint32_t>(&kTables.shift[first]) & 15);
}

// Float32 holds q · scale exactly, and is wide enough that a sum of two halves rounds to half as if once.
template <bool kFused>
EXACTILE_LOOP void decompress_blocks(const Decompress& op, std::int64_t into_group, std::byte* out) {
  const OnOverflow overflow = half_overflow(op.arithmetic);
  const auto [words, words_per_group, packed, scales, biases] =
      std::tuple(op.words, op.words_per_group, op.packed, op.scale, op.bias);
  const auto finish = [&](std::int64_t word, std::int64_t first, Floats scale, Floats bias) {
    const Floats product = hn::Mul(block_codes(packed + 2 * word, first), scale);
    const Floats sum = kFused ? add_to_odd(product, bias) : hn::Add(through_half(product, overflow), bias);
    store_floats<Half>(sum, out, 4 * word + first, kFloats, overflow);
  };
  std::int64_t group = 0;
  const auto advance = [&](std::int64_t by) {
    into_group += by;
    if (into_group < words_per_group) return;
    into_group = 0;
    ++group;
  };
  for (std::int64_t word = 0; word < words; word += 4) {
    if (into_group + 4 <= words_per_group) {
      const Floats scale = load_splat<Half>(scales, group);
      const Floats bias = load_splat<Half>(biases, group);
#pragma GCC unroll 4
      for (std::int64_t first = 0; first < kBlockValues; first += kFloats) finish(word, first, scale, bias);
      advance(4);
      continue;
    }
    // The block straddles groups, which change only between its runs of four values.
    std::array<std::array<std::uint64_t, 4>, 2> quads;
    for (std::size_t k = 0; k < 4; ++k, advance(1)) {
      quads[0][k] = load_code(scales, group, 2) * 0x0001000100010001;
      quads[1][k] = load_code(biases, group, 2) * 0x0001000100010001;
    }
    const auto* halves = reinterpret_cast<const std::byte*>(quads.data());
    for (std::int64_t first = 0; first < kBlockValues; first += kFloats) {
      finish(word, first, load_floats<Half>(halves, first), load_floats<Half>(halves, kBlockValues + first));
    }
  }
}

void decompress_loop(const Decompress& op, std::int64_t into_group, std::byte* out) {
  op.fused ? decompress_blocks<true>(op, into_group, out) : decompress_blocks<false>(op, into_group, out);
}

/// Sixteen one-byte codes to four words.
void transpose_block(const std::uint8_t* codes, std::byte* words) {
  const hn::FixedTag<std::uint16_t, 4> quad;
  auto block = hn::Zero(quad);
  for (int k = 0; k < 4; ++k) {
    block = hn::Or(block, hn::ShiftLeftSame(hn::PromoteTo(quad, hn::LoadU(hn::FixedTag<std::uint8_t, 4>{},
                                                                          codes + std::ptrdiff_t{4} * k)),
                                            4 * k));
  }
  hn::StoreU(block, quad, reinterpret_cast<std::uint16_t*>(words));
}

template <class T>
EXACTILE_LOOP std::int64_t pack_groups(const Pack& op, PackOutputs out) {
  const auto as_input = [](Floats x) { return std::is_same_v<T, Half> ? through_half(x) : x; };
  // Codes wait here until there are many, so that no load has to wait for the stores just before it.
  constexpr std::int64_t kWaiting = 16 * kBlockValues;
  std::array<std::uint8_t, kWaiting + kBlockValues> pending{};
  std::int64_t waiting = 0;
  const auto flush = [&] {
    const std::int64_t whole = waiting / kBlockValues * kBlockValues;
    for (std::int64_t i = 0; i < whole; i += kBlockValues, out.packed += 8)
      transpose_block(&pending[i], out.packed);
    std::memmove(pending.data(), &pending[whole], kBlockValues);
    waiting -= whole;
  };
  const auto [groups, group_size, x] = std::tuple(op.groups, op.group_size, op.x);
  for (std::int64_t first = 0; first < groups; first += kFloats) {
    const std::int64_t count = std::min(kFloats, groups - first);
    const Extremes range = extremes<T>(x + first * group_size * sizeof(T), count, group_size);
    const Floats bias = through_half(range.low);
    const Floats scale =
        through_half(hn::Div(through_half(hn::Sub(through_half(range.high), bias)), splat(15)));
    store_floats<Half>(scale, out.scale, first, count);
    store_floats<Half>(bias, out.bias, first, count);
    const auto scales = lanes_of(scale);
    const auto biases = lanes_of(bias);
    for (std::int64_t g = 0; g < count; ++g) {
      if (g == range.finite_rows || !std::isfinite(scales[g])) return first + g;
      const std::byte* values = x + (first + g) * group_size * sizeof(T);
      for_each_vector(group_size, [&, low = splat(biases[g]), step = splat(scales[g])](std::int64_t index,
                                                                                       std::int64_t some) {
        prefetch_next_group(x + first * group_size * sizeof(T), group_size * sizeof(T), 1,
                            (g * group_size + index) * sizeof(T));
        const Floats steps =
            as_input(hn::Div(as_input(hn::Sub(load_floats<T>(values, index, some), low)), step));
        store<std::uint8_t>(to_code<false>(steps, 15), &pending[waiting]);
        waiting += some;
        if (waiting >= kWaiting) flush();
      });
    }
  }
  flush();
  return groups;
}

std::int64_t pack_loop(const Pack& op, const PackOutputs& out) {
  return op.format.bits == 16 ? pack_groups<Half>(op, out) : pack_groups<float>(op, out);
}

}  // namespace
}  // namespace exactile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace exactile {

HWY_EXPORT(decompress_loop);
HWY_EXPORT(pack_loop);

void simd::decompress(const SimdTarget& target, const Decompress& op, std::int64_t words_into_group,
                      std::byte* out) {
  const DefaultFloatMode mode;
  EXACTILE_DISPATCH(decompress_loop, target)(op, words_into_group, out);
}

std::int64_t simd::pack(const SimdTarget& target, const Pack& op, const PackOutputs& out) {
  const DefaultFloatMode mode;
  return EXACTILE_DISPATCH(pack_loop, target)(op, out);
}

}  // namespace exactile
#endif
