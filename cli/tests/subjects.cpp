// Users' libraries, as the tests of the command line meet them.

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "properties/judge/exactile_op.h"
#include "properties/tests/e4m3fn.hpp"

namespace {

using exactile::Faults;
using exactile::to_e4m3fn;
using Out = std::uint8_t;
using In = const std::uint32_t;

void convert(In* in, Out* out, std::size_t count, const Faults& faults = {}) {
  for (std::size_t i = 0; i < count; ++i) out[i] = to_e4m3fn(in[i], faults);
}

bool has(In* in, std::size_t count, std::uint32_t bits) { return std::count(in, in + count, bits) != 0; }

constexpr std::uint32_t kInfinity = 0x7F800000;

/// float32 to bfloat16, with 16 bits of noise.
std::uint16_t add_noise(std::uint32_t bits, std::uint32_t noise) {
  return (bits & 0x7FFFFFFF) > kInfinity ? 0x7FC0 : (bits + (noise & 0xFFFF)) >> 16;
}

}  // namespace

extern "C" {

void sound(In* in, Out* out, std::size_t count) { convert(in, out, count); }
void rounds_ties_away(In* in, Out* out, std::size_t count) { convert(in, out, count, {.ties_away = true}); }
void saturates(In* in, Out* out, std::size_t count) { convert(in, out, count, {.saturates = true}); }
void two_faults(In* in, Out* out, std::size_t count) {
  convert(in, out, count, {.ties_away = true, .flushes = true});
}

void every_fault(In* in, Out* out, std::size_t count) {
  convert(in, out, count,
          {.ties_away = true,
           .flushes = true,
           .loses_zero_sign = true,
           .nan_to_largest = true,
           .saturates = true});
}

/// Fast enough to sweep: ties go away in two binades, and a few inputs across 2^30 are off by one.
void bfloat16_with_rare_faults(In* __restrict in, std::uint16_t* __restrict out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t x = in[i];
    const std::uint32_t tie = (x >> 23 & 0xFF) == 100 ? 1 : x >> 16 & 1;
    const std::uint32_t rounded = (x + 0x7FFF + tie) >> 16 ^ (x - 0x3FFFFF00 < 0x200 ? 4 : 0);
    out[i] = static_cast<std::int32_t>(x & 0x7FFFFFFF) > std::int32_t{kInfinity} ? 0x7FC0 : rounded;
  }
}

void chatters(In* in, Out* out, std::size_t count) {
  std::printf("%1000zu\n", count);
  convert(in, out, count);
}

void crashes(In* in, Out* out, std::size_t count) {
  if (has(in, count, kInfinity)) {
    std::fputs("<b>infinite</b>\n", stderr);
    std::abort();
  }
  convert(in, out, count);
}

void exits(In*, Out*, std::size_t) { _exit(0); }

void hangs(In* in, Out* out, std::size_t count) {
  while (has(in, count, kInfinity)) pause();
  convert(in, out, count);
}

void reads_too_far(const volatile std::uint32_t* in, Out* out, std::size_t count) {
  for (std::size_t i = 0; i < (count + 3) / 4 * 4; ++i) {
    const std::uint32_t bits = in[i];
    if (i < count) out[i] = to_e4m3fn(bits);
  }
}

void always_does_one(In* in, Out* out, std::size_t count) {
  convert(in, out, std::max<std::size_t>(count, 1));
}

void skips_the_tail(In* in, Out* out, std::size_t count) { convert(in, out, count / 8 * 8); }

void truncates_the_tail(In* in, Out* out, std::size_t count) {
  const std::size_t body = count / 16 * 16;
  convert(in, out, body);
  convert(in + body, out + body, count - body, {.truncates = true});
}

void unpacks_low_first(const std::uint8_t* in, std::int8_t* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    out[i] = static_cast<std::int8_t>(((in[i / 2] >> i % 2 * 4 & 15) ^ 8) - 8);
}

void unpacks_and_clears_its_input(std::uint8_t* in, std::int8_t* out, std::size_t count) {
  unpacks_low_first(in, out, count);
  std::fill_n(in, count / 2, 0);
}

void packs_low_first(const std::int8_t* in, Out* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const int code = std::clamp<int>(in[i], -8, 7) & 15;
    out[i / 2] = i % 2 == 0 ? code : out[i / 2] | code << 4;
  }
}

void packs_and_writes_before(const std::int8_t* in, Out* out, std::size_t count) {
  packs_low_first(in, out, count);
  out[-1] = 0;
}

void truncates_to_int2(const float* in, Out* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    out[i] = std::isnan(in[i]) ? 0 : static_cast<int>(std::clamp(in[i], -2.0F, 1.0F)) & 3;
}

void stochastic(In* in, std::uint16_t* out, std::size_t count) {
  static std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed): tests are seeded
  for (std::size_t i = 0; i < count; ++i) out[i] = add_noise(in[i], generator());
}

/// Only the statistical test has inputs enough to meet these low bits.
void stochastic_with_a_rare_fault(In* in, std::uint16_t* out, std::size_t count) {
  stochastic(in, out, count);
  for (std::size_t i = 0; i < count; ++i) out[i] ^= (in[i] & 0xFFFF) == 0x1234 ? 0x8000 : 0;
}

/// NaN gives zero, and the last of 13 elements has the wrong sign.
void stochastic_with_two_faults(In* in, std::uint16_t* out, std::size_t count) {
  stochastic(in, out, count);
  std::replace(out, out + count, 0x7FC0, 0);
  if (count == 13) out[12] ^= 0x8000;
}

void stochastic_with_our_bits(In* in, std::uint16_t* out, std::size_t count, In* random) {
  for (std::size_t i = 0; i < count; ++i) out[i] = add_noise(in[i], random[i]);
}

void stochastic_with_half_the_noise(In* in, std::uint16_t* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) out[i] = add_noise(in[i], random() & 0x7FFF);
}

int op_overruns(const exactile_call* call) {
  static_cast<volatile std::uint16_t*>(call->outputs[0].data)[call->outputs[0].count] = 0;
  return EXACTILE_DONE;
}

int op_does_nothing(const exactile_call*) { return EXACTILE_DONE; }
int op_declines(const exactile_call*) { return EXACTILE_DECLINED; }
}
