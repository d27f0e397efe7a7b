#include "properties/judge/stimulus.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "properties/judge/input_class.hpp"
#include "reference/convert.hpp"

namespace exactile {
namespace {

/// The 2^width magnitudes from `base` on, whose values lie in [2^exponent, 2^(exponent+1)).
struct Binade {
  Code base;
  int width;
  int exponent;
};

std::vector<Binade> binades_of(const Format& from) {
  std::vector<Binade> binades;
  const int first_exponent = from.is_integer() ? 0 : from.min_exponent() - from.mantissa_bits;
  for (int bit = 0; bit < (from.is_integer() ? from.bits : from.mantissa_bits); ++bit) {
    binades.push_back({Code{1} << bit, bit, first_exponent + bit});
  }
  for (int exponent = from.min_exponent(); !from.is_integer() && exponent <= from.max_exponent();
       ++exponent) {
    binades.push_back({static_cast<Code>(exponent - from.min_exponent() + 1) << from.mantissa_bits,
                       from.mantissa_bits, exponent});
  }
  return binades;
}

class Magnitudes {
 public:
  Magnitudes(const Conversion& conversion, Random& random) : conversion_(conversion), random_(random) {}

  std::vector<Code> list() && {
    const Format& from = conversion_.from();
    add_around(1);
    for (const Binade& binade : binades_of(from)) add_binade(binade);
    if (from.has_infinity()) {
      add_around(from.infinity_code());
      for (int bit = 0; bit < from.mantissa_bits; ++bit) add_around(from.infinity_code() + (Code{1} << bit));
    }
    add_around(from.magnitude_mask() - 1);
    return std::move(codes_);
  }

 private:
  void add_around(Code code) { codes_.insert(codes_.end(), {code - 1, code, code + 1}); }

  void add_binade(const Binade& binade) {
    const Format& to = conversion_.to();
    const int dropped = to.spacing(binade.exponent) - (binade.exponent - binade.width);
    const bool in_range = binade.exponent <= to.max_exponent() + 1 && dropped <= binade.width + 2;
    add_around(binade.base);
    add_around(binade.base + (low_bits(binade.width) + 1) / 2);
    for (int i = 0; i < (in_range ? 24 : 4); ++i) {
      const Code mantissa = random_.next() & low_bits(binade.width);
      codes_.push_back(binade.base + mantissa);
      if (conversion_.policy().rounding == Rounding::hybrid && in_range)
        add_hybrid_threshold(binade, mantissa, dropped);
    }
    if (!in_range) return;
    for (int bit = 0; bit < binade.width; ++bit) {
      if (binade.width < 32 || dropped > 0 || bit == binade.exponent % 32)
        codes_.push_back(binade.base + (Code{1} << bit));
    }
    if (dropped > 0 && dropped <= binade.width) add_boundaries(binade, dropped);
  }

  void add_boundaries(const Binade& binade, int dropped) {
    const Code last = low_bits(binade.width - dropped);
    const Code half = Code{1} << (dropped - 1);
    const auto add_value = [&](Code kept, bool with_single_bits) {
      const Code value = binade.base + ((kept & last) << dropped);
      add_around(value);
      add_around(value + half);
      for (Code bit = 2; with_single_bits && bit < half; bit <<= 1) {
        codes_.insert(codes_.end(), {value + bit, value + half + bit, value + half - bit});
      }
    };
    for (Code kept = 0; conversion_.to().bits <= 16 && kept <= last; ++kept)
      add_value(kept, conversion_.to().bits <= 8);
    for (const Code kept : {Code{0}, last, random_.next() | 1, random_.next() << 1}) add_value(kept, true);
    for (const Code kept : {Code{1}, last - 1}) add_value(kept, false);
  }

  /// SR14 compares the top 14 dropped bits with the last 14. The two overlap, so iterate until they are
  /// equal.
  void add_hybrid_threshold(const Binade& binade, Code mantissa, int dropped) {
    if (dropped < 14) return;
    for (int round = 0; round < 4; ++round) {
      const Code significand = Code{1} << binade.width | mantissa;
      mantissa = (mantissa & ~low_bits(14)) | (significand >> (dropped - 14) & low_bits(14));
    }
    add_around(binade.base + mantissa);
  }

  const Conversion& conversion_;
  Random& random_;
  std::vector<Code> codes_;
};

std::vector<Code> chosen_inputs(const Conversion& conversion, Random& random) {
  const Format& from = conversion.from();
  std::vector<Code> inputs = Magnitudes(conversion, random).list();
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  std::erase_if(inputs, [&](Code magnitude) { return magnitude > from.magnitude_mask(); });
  if (!from.is_signed) return inputs;

  const std::size_t positives = inputs.size();
  if (from.is_integer()) inputs.push_back(from.sign_bit());
  for (std::size_t i = from.is_integer() ? 1 : 0; i < positives; ++i) {
    inputs.push_back(from.is_integer() ? (0 - inputs[positives - i]) & from.mask()
                                       : inputs[i] | from.sign_bit());
  }
  return inputs;
}

/// Half of the draws sit on the two sides of the point where the result changes.
std::uint32_t random_bits_for(const Conversion& conversion, Code input, Random& random) {
  const int bits = conversion.policy().random_bits;
  const Code tipping_point = 0 - Code{classify(conversion, input).fraction >> (32 - bits)};
  const std::array<Code, 8> choices = {tipping_point, tipping_point, tipping_point - 1, tipping_point - 1, 0,
                                       ~Code{0},      random.next(), random.next()};
  return static_cast<std::uint32_t>(choices.at(random.next() % choices.size()) & low_bits(bits));
}

}  // namespace

Stimulus make_stimulus(const Conversion& conversion, std::uint64_t seed) {
  Random random(seed);
  Stimulus stimulus;
  if (conversion.from().bits > 16) {
    stimulus.inputs = chosen_inputs(conversion, random);
  } else {
    // A short list is repeated under stochastic rounding, to meet each input with many random bits.
    const Code repeats = conversion.needs_random_bits() && conversion.from().bits <= 8 ? 64 : 1;
    for (Code i = 0; i < repeats << conversion.from().bits; ++i) stimulus.inputs.push_back(i / repeats);
  }
  if (conversion.needs_random_bits()) {
    for (const Code input : stimulus.inputs)
      stimulus.random.push_back(random_bits_for(conversion, input, random));
  }
  return stimulus;
}

Observation expect(const Conversion& conversion, Code input, std::uint32_t random) {
  const reference::Outcome expected = reference::convert(conversion, input, random);
  return {input, input, random, expected, expected.code};
}

Observations expect_stimulus(const Conversion& conversion, std::uint64_t seed) {
  const auto [inputs, random] = make_stimulus(conversion, seed);
  Observations observations;
  observations.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    observations.push_back(expect(conversion, inputs[i], random.empty() ? 0 : random[i]));
  return observations;
}

}  // namespace exactile
