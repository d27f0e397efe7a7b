#include <algorithm>
#include <cwchar>

#include "core/random.hpp"
#include "optimized/converter.hpp"
#include "properties/faults/seeded_fault.hpp"
#include "properties/faults/soft_converter.hpp"
#include "properties/faults/typical_test.hpp"
#include "properties/judge/judge.hpp"
#include "properties/judge/program_subject.hpp"

namespace exactile::faults {
namespace {

using Causes = std::vector<std::string>;

Conversion pair(const char* from, const char* to, bool saturate = false, std::optional<Rounding> mode = {}) {
  return Conversion({find_format(from), find_format(to), mode, saturate});
}

/// Judged as a user's library is: in a worker process, with no random bits of ours.
Specimen specimen(std::string name, const Conversion& conversion, const std::function<ConvertCall()>& make) {
  const auto check = [=](bool exhaustive, std::uint64_t seed) {
    return judge(conversion, {program_subject(conversion, {.symbol = name, .function = make()})},
                 {seed, exhaustive});
  };
  return {.name = std::move(name),
          .default_check = std::bind_front(check, false),
          .exhaustive = std::bind_front(check, true),
          .passes_typical_test = [=] { return passes_typical_test(conversion, make()); }};
}

/// One element of a call.
struct Place {
  Code input;
  std::size_t index;
  const Elements& call;
};
using Where = bool (*)(const Place&);

ConvertCall each_element(const Conversion& conversion, std::function<Code(const Place&)> convert) {
  return [convert = std::move(convert), in = conversion.from().bytes(),
          out = conversion.to().bytes()](const Elements& e) {
    for (std::size_t i = 0; i < e.count; ++i)
      store_code(e.out, i, out, convert({load_code(e.in, i, in), i, e}));
  };
}

ConvertCall soft(const Conversion& conversion, const Flaws& flaws = {}, Where where = nullptr) {
  return each_element(
      conversion, [=, faulty = SoftConverter(conversion, flaws), sound = SoftConverter(conversion, {})](
                      const Place& p) { return (where == nullptr || where(p) ? faulty : sound)(p.input); });
}

class Catalogue {
 public:
  explicit Catalogue(SeededFaults& faults) : faults_(faults) {}

  void add_all() {
    add_rounding();
    add_stochastic();
    add_range_and_specials();
    add_hifloat8();
    add_mixes();
    add_confined();
    add_memory();
    add_single_inputs();
  }

 private:
  using Make = std::function<ConvertCall()>;

  void add(const char* kind, const char* name, const char* description, const Conversion& conversion,
           Causes causes, const Make& faulty, const char* twin_name, const Make& twin,
           Tier tier = Tier::default_check) {
    faults_.push_back(
        {kind, name,
         fmt::format("{} to {}: {}.", conversion.from().label(), conversion.to().label(), description), tier,
         std::move(causes), specimen(name, conversion, faulty),
         specimen(twin_name + (" " + conversion.id()), conversion, twin)});
  }

  void add(const char* kind, const char* name, const char* description, const Conversion& conversion,
           Causes causes, const Flaws& flaws, Where where = nullptr) {
    add(
        kind, name, description, conversion, std::move(causes),
        [=] { return soft(conversion, flaws, where); }, "soft", [=] { return soft(conversion); });
  }

  void add_rounding() {
    add("R1", "e4m3", "truncates", e4m3_, {"truncation"}, {.truncates = true});
    add("R1", "bfloat16", "takes the top half", bf16_, {"truncation"}, {.truncates = true});
    add("R1", "half-to-e5m2", "takes the top byte", pair("f16", "e5m2"), {"truncation"}, {.truncates = true});
    add("R1", "int32", "truncates", pair("int32", "f32"), {"truncation"}, {.truncates = true});
    add("R2", "e4m3-away", "adds half and truncates", e4m3_, {"ties-away"}, {.ties = Flaws::away});
    add("R2", "half-away", "adds half and truncates", half_, {"ties-away"}, {.ties = Flaws::away});
    add("R2", "e5m2-upward", "rounds ties upward", e5m2_, {"ties-away"}, {.ties = Flaws::upward});
    add("R2", "fp4-away", "rounds ties away", pair("bf16", "e2m1fn"), {"ties-away"}, {.ties = Flaws::away});
    add("R2", "bfloat16-down", "adds 0x7fff and forgets the odd bit", bf16_, {"ties-toward-zero"},
        {.ties = Flaws::toward_zero});
    add("R3", "guard-only", "looks at one dropped bit", e4m3_, {"sticky-bits"}, {.dropped_bits_seen = 1});
    add("R3", "guard-and-round", "looks at two dropped bits", half_, {"sticky-bits"},
        {.dropped_bits_seen = 2});
    add("R3", "last-bit", "leaves the last bit out of the sticky mask", bf16_, {"sticky-bits"},
        {.dropped_bits_seen = 15});
    add("R3", "double", "ignores the low word", pair("f64", "bf16"), {"sticky-bits"},
        {.dropped_bits_seen = 13});
    add("R3", "subnormal-e4m3", "shifts the sticky bits out of subnormals", e4m3_, {"sticky-bits"},
        {.dropped_bits_seen = 20});
    add("R3", "subnormal-half", "shifts the sticky bits out of subnormals", half_, {"sticky-bits"},
        {.dropped_bits_seen = 13});
    add("R4", "e4m3-wraps", "masks the mantissa after the increment", e4m3_, {"lost-carry"},
        {.carry = Flaws::wraps});
    add("R4", "half-wraps", "masks the mantissa after the increment", half_, {"lost-carry"},
        {.carry = Flaws::wraps});
    add("R4", "e5m2-stalls", "clamps the mantissa after the increment", e5m2_, {"lost-carry"},
        {.carry = Flaws::stalls});
    add("R5", "e4m3-via-half", "goes through float16", e4m3_, {"double-rounding"}, {.via = "f16"});
    add("R5", "e5m2-via-bfloat16", "goes through bfloat16", e5m2_, {"double-rounding"}, {.via = "bf16"});
    add("R5", "double-to-half", "goes through float32", pair("f64", "f16"), {"double-rounding"},
        {.via = "f32"});
    add("R5", "double-to-e4m3", "goes through float32", pair("f64", "e4m3fn"), {"double-rounding"},
        {.via = "f32"});
    add("R5", "int32-to-bfloat16", "goes through float32", pair("int32", "bf16"), {"double-rounding"},
        {.via = "f32"});
    add("R5", "int64-to-float", "goes through float64", pair("int64", "f32"), {"double-rounding"},
        {.via = "f64"});
  }

  void add_stochastic() {
    using Noise = std::uint64_t (*)(const Place&, Random&);
    const Conversion conversion = pair("f32", "e4m3fn", false, Rounding::stochastic);
    const auto with = [=](Noise noise) -> Make {
      return [=] {
        return each_element(conversion,
                            [=, convert = SoftConverter(conversion, {}), random = Random(7)](
                                const Place& p) mutable { return convert(p.input, noise(p, random)); });
      };
    };
    const auto add_noise = [&](const char* name, const char* description, const char* cause, Noise noise) {
      add("R6", name, description, conversion, {cause}, with(noise), "fair",
          with([](const Place&, Random& r) { return r.next(); }));
    };
    add_noise("noise-too-low", "adds its noise one bit too low", "stochastic-bias",
              [](const Place&, Random& r) { return r.next() >> 1; });
    add_noise("three-bits", "has three bits of noise", "stochastic-bias",
              [](const Place&, Random& r) { return r.next() >> 61 << 61; });
    add_noise("stuck-bit", "has a noise bit stuck at one", "stochastic-bias",
              [](const Place&, Random& r) { return r.next() | Code{1} << 60; });
    add_noise("dead-lane", "gives lane 15 no noise", "stochastic-bias",
              [](const Place& p, Random& r) { return p.index % 16 == 15 ? 0 : r.next(); });
    add_noise("noise-of-the-input", "takes its noise from the input", "stochastic-bias",
              [](const Place& p, Random&) { return Random(p.input).next(); });
    add_noise("shared-by-a-vector", "draws once for eight elements", "stochastic-reuse",
              [](const Place& p, Random& r) {
                if (p.index % 8 == 0) r.skip(1);
                return Random(r).next();
              });
    add_noise("reseeded", "starts its generator afresh in each call", "stochastic-reuse",
              [](const Place& p, Random& r) { return (p.index == 0 ? r = Random(7) : r).next(); });
  }

  void add_range_and_specials() {
    const Conversion fnuz = pair("f32", "e4m3fnuz");
    const Conversion decode = pair("e4m3fn", "f32");
    add("S1", "e4m3-results", "flushes subnormal results", e4m3_, {"subnormals-flushed"},
        {.flushes_results = true});
    add("S1", "half-results", "flushes subnormal results", half_, {"subnormals-flushed"},
        {.flushes_results = true});
    add("S1", "bfloat16-inputs", "reads subnormals as zero", bf16_, {"subnormals-flushed"},
        {.flushes_inputs = true});
    add("S1", "decode-as-zero", "reads subnormals as zero", decode, {"subnormals-flushed"},
        {.flushes_inputs = true});
    add("S1", "decode-hidden-one", "gives subnormals a hidden one", pair("f16", "f32"),
        {"subnormals-misread"}, {.subnormals_have_hidden_one = true});
    add("S2", "shift-32", "shifts by the count modulo 32", e4m3_, {"tiny-inputs"}, {.shift_modulus = 32});
    add("S2", "shift-64", "shifts by the count modulo 64", half_, {"tiny-inputs"}, {.shift_modulus = 64});
    add("S3", "e5m2-sign", "returns +0 for every zero", e5m2_, {"signed-zero"}, {.loses_zero_sign = true});
    add("S3", "decode-sign", "returns +0 for -0", decode, {"signed-zero"}, {.loses_zero_sign = true});
    add("S3", "fnuz-underflow", "gives 0x80 for negative zeros", fnuz, {"signed-zero"},
        {.keeps_zero_sign = true});
    add("S4", "to-infinity", "turns NaN into infinity", e5m2_, {"nan-handling"}, {.nan = Flaws::to_infinity});
    add("S4", "to-zero", "turns NaN into zero", e4m3_, {"nan-handling"}, {.nan = Flaws::to_zero});
    add("S4", "clamped", "clamps NaN with the rest", saturating_, {"nan-handling"},
        {.nan = Flaws::to_largest});
    add("S4", "low-payload", "takes a NaN with a low payload for infinity", bf16_, {"nan-handling"},
        {.misses_low_payloads = true});
    add("S4", "decode", "decodes NaN as zero", pair("e5m2fnuz", "f16"), {"nan-handling"},
        {.nan = Flaws::to_zero});
    add("S5", "saturates", "saturates unasked", e4m3_, {"overflow"}, {.swaps_saturation = true});
    add("S5", "does-not-saturate", "does not saturate when asked", saturating_, {"overflow"},
        {.swaps_saturation = true});
    add("S5", "limit-first", "tests the limit before rounding", e4m3_, {"overflow"},
        {.limits_before_rounding = true});
    add("S5", "half-limit-first", "tests the limit before rounding", half_, {"overflow"},
        {.limits_before_rounding = true});
    add("S5", "infinity", "clamps infinity alone", e5m2_, {"overflow"}, {.saturates_infinity = true});
    add("S6", "bias", "has the bias of E4M3FNUZ", e4m3_, {"wrong-format"}, {.bias_error = 1});
    add("S6", "largest", "has the largest value of IEEE E4M3", e4m3_, {"wrong-format"},
        {.largest_code = 0x77});
    add("S6", "writes-sibling", "writes E4M3FN", fnuz, {"wrong-format"}, {.writes_as = "e4m3fn"});
    add("S6", "reads-sibling", "reads E5M2FNUZ", pair("e5m2", "f32"), {"wrong-format"},
        {.reads_as = "e5m2fnuz"});
    add("S6", "scale-sign", "takes the scale with the wrong sign", pair("f16", "quarter_f143@3"),
        {"wrong-format"}, {.negates_scale = true});
  }

  /// The tapered format is beyond the soft converter, so these are our kernel with something done to it.
  void add_hifloat8() {
    const Conversion conversion = pair("f32", "hifloat8");
    const Make sound = [=] { return Converter(conversion); };
    add(
        "R2", "hifloat8-even", "rounds ties to even", conversion, {"ties-even"},
        [] { return Converter(pair("f32", "hifloat8", false, Rounding::nearest_even)); }, "kernel", sound);
    const Make narrow = [=] {
      return each_element(conversion, [convert = Converter(conversion)](const Place& p) {
        const Code rounded = (p.input >> 23 & 0xFF) == 127 + 3 ? (p.input + (1 << 20)) >> 21 << 21 : p.input;
        Code out = 0;
        convert({reinterpret_cast<const std::byte*>(&rounded), reinterpret_cast<std::byte*>(&out), 1});
        return out;
      });
    };
    add("S6", "hifloat8-boundary", "drops to two mantissa bits one exponent early", conversion,
        {"wrong-format"}, narrow, "kernel", sound);
  }

  void add_mixes() {
    add("R2+S1", "away-and-flush", "rounds ties away, and flushes", e4m3_,
        {"ties-away", "subnormals-flushed"}, {.ties = Flaws::away, .flushes_results = true});
    add("R1+S4", "top-half", "takes the top half, NaN or not", bf16_, {"truncation", "nan-handling"},
        {.truncates = true, .misses_low_payloads = true});
    add("R2+R5", "away-via-half", "rounds ties away, after float16", e4m3_, {"ties-away", "double-rounding"},
        {.ties = Flaws::away, .via = "f16"});
    add("R3+S5", "sticky-and-clamp", "loses sticky bits, and saturates", e5m2_, {"sticky-bits", "overflow"},
        {.dropped_bits_seen = 5, .swaps_saturation = true});
    add("R4+S3", "carry-and-zero", "loses the carry, and the sign of zero", half_,
        {"lost-carry", "signed-zero"}, {.carry = Flaws::wraps, .loses_zero_sign = true});
    add("R1+S1", "truncate-and-flush", "truncates, and flushes", half_, {"truncation", "subnormals-flushed"},
        {.truncates = true, .flushes_results = true});
    add("R5+S4", "twice-and-nan", "goes through bfloat16, and turns NaN into zero", e4m3_,
        {"double-rounding", "nan-handling"}, {.via = "bf16", .nan = Flaws::to_zero});
    add("S1+S5", "flush-and-clamp", "flushes, and saturates", e5m2_, {"subnormals-flushed", "overflow"},
        {.flushes_results = true, .swaps_saturation = true});
    add("R2+S2", "away-and-shift", "rounds ties away, and shifts modulo 32", e5m2_,
        {"ties-away", "tiny-inputs"}, {.ties = Flaws::away, .shift_modulus = 32});
  }

  void add_confined() {
    static constexpr auto field = [](const Place& p) { return p.input >> 23 & 0xFF; };
    add("R1", "one-exponent", "truncates from 2^5 to 2^6", e4m3_, {"truncation"}, {.truncates = true},
        [](const Place& p) { return field(p) == 132; });
    add("R1", "negative", "truncates negative inputs", half_, {"truncation"}, {.truncates = true},
        [](const Place& p) { return p.input >> 31 != 0; });
    add("R2", "one-exponent", "rounds ties away from 2^-100 to 2^-99", bf16_, {"ties-away"},
        {.ties = Flaws::away}, [](const Place& p) { return field(p) == 27; });
    add("R3", "one-exponent", "loses sticky bits from 2^-3 to 2^-2", half_, {"sticky-bits"},
        {.dropped_bits_seen = 8}, [](const Place& p) { return field(p) == 124; });
    add("R4", "one-exponent", "loses the carry out of 2^7", e5m2_, {"lost-carry"}, {.carry = Flaws::wraps},
        [](const Place& p) { return field(p) == 134; });
    add("R5", "one-exponent", "goes through float16 from 1 to 2", e4m3_, {"double-rounding"}, {.via = "f16"},
        [](const Place& p) { return field(p) == 127; });
    add("S4", "negative", "misses negative NaNs", e5m2_, {"nan-handling"}, {.nan = Flaws::to_infinity},
        [](const Place& p) { return p.input >> 31 != 0; });

    const Causes position = {"position"};
    add("V1", "tail-truncates", "truncates in its scalar tail", e4m3_, position, {.truncates = true},
        [](const Place& p) { return p.index >= p.call.count / 16 * 16; });
    add("V1", "tail-flushes", "flushes in its scalar tail", half_, position, {.flushes_results = true},
        [](const Place& p) { return p.index >= p.call.count / 8 * 8; });
    add("V1", "body-nan", "loses NaN in its vector body", e5m2_, position, {.nan = Flaws::to_infinity},
        [](const Place& p) { return p.index < p.call.count / 32 * 32; });
    add("V1", "last-of-63", "saturates the last of a tail of 63", e4m3_, position, {.swaps_saturation = true},
        [](const Place& p) { return p.call.count % 64 == 63 && p.index + 1 == p.call.count; });
    add("V1", "lane-37", "rounds ties away in lane 37 of 64", e4m3_, position, {.ties = Flaws::away},
        [](const Place& p) { return p.index % 64 == 37; });
    add("V1", "lane-0", "loses the sign of zero in lane 0 of 16", bf16_, position, {.loses_zero_sign = true},
        [](const Place& p) { return p.index % 16 == 0; });
    add("V1", "lane-and-exponent", "rounds ties away in lane 5 of 32, from 2^2 to 2^3", e5m2_, position,
        {.ties = Flaws::away}, [](const Place& p) { return p.index % 32 == 5 && field(p) == 129; });
    add("V1", "short-calls", "rounds twice in calls of under four", e4m3_, position, {.via = "f16"},
        [](const Place& p) { return p.call.count < 4; });
    add("V1", "long-calls", "truncates past element 65535", e4m3_, position, {.truncates = true},
        [](const Place& p) { return p.index > 0xFFFF; });
    add("V1", "unaligned-head", "flushes until its input is aligned", e4m3_, position,
        {.flushes_results = true},
        [](const Place& p) { return p.index < (0 - reinterpret_cast<std::uintptr_t>(p.call.in)) % 32 / 4; });
  }

  void add_memory() {
    const auto add_call = [&](const char* kind, const char* name, const char* description, const char* cause,
                              void (*call)(const ConvertCall&, const Elements&)) {
      add(
          kind, name, description, e4m3_, {cause},
          [call, c = e4m3_] { return std::bind_front(call, soft(c)); }, "soft",
          [c = e4m3_] { return soft(c); });
    };
    add_call("T1", "no-tail", "has no tail loop", "unwritten",
             [](const ConvertCall& f, const Elements& e) { f({e.in, e.out, e.count / 16 * 16}); });
    add_call("T2", "whole-vectors", "rounds its count up to a vector", "out-of-bounds",
             [](const ConvertCall& f, const Elements& e) { f({e.in, e.out, (e.count + 15) / 16 * 16}); });
    add_call("T2", "over-read", "loads a whole vector for its tail", "out-of-bounds",
             [](const ConvertCall& f, const Elements& e) {
               Bytes padded((e.count + 7) / 8 * 8);
               f({e.in, padded.data(), padded.size()});
               std::copy_n(padded.begin(), e.count, e.out);
             });
    add_call("T2", "backward-tail", "redoes the last vector for its tail, even in a short call",
             "out-of-bounds", [](const ConvertCall& f, const Elements& e) {
               f({e.in, e.out, e.count / 8 * 8});
               if (e.count % 8 != 0) f({e.in + 4 * e.count - 32, e.out + e.count - 8, 8});
             });
    add_call(
        "T3", "no-work", "runs a do-while loop on no elements", "out-of-bounds",
        [](const ConvertCall& f, const Elements& e) { f({e.in, e.out, std::max<std::size_t>(e.count, 1)}); });
    add_call("M2", "aligned-load", "traps on an input that is not aligned to 16", "crash",
             [](const ConvertCall& f, const Elements& e) {
               if (e.count >= 4 && reinterpret_cast<std::uintptr_t>(e.in) % 16 != 0) __builtin_trap();
               f(e);
             });
    add_call("M3", "zeros-skipped", "trusts its output to start as zero", "unwritten",
             [](const ConvertCall& f, const Elements& e) {
               Bytes out(e.count);
               f({e.in, out.data(), e.count});
               for (std::size_t i = 0; i < e.count; ++i) e.out[i] = out[i] == std::byte{} ? e.out[i] : out[i];
             });
    add_call("W2", "short-count", "keeps its count in 16 bits", "unwritten",
             [](const ConvertCall& f, const Elements& e) { f({e.in, e.out, e.count & 0xFFFF}); });
  }

  /// Our kernel, which is fast enough to sweep, with one table entry wrong.
  void add_single_inputs() {
    const auto add_input = [&](const char* name, const Conversion& conversion, std::uint32_t input) {
      const Make faulty = [=] {
        return [=, convert = Converter(conversion)](const Elements& e) {
          convert(e);
          const auto* in = reinterpret_cast<const wchar_t*>(e.in);
          for (const wchar_t* at = in;
               (at = std::wmemchr(at, static_cast<wchar_t>(input), in + e.count - at)) != nullptr; ++at)
            e.out[(at - in) * convert.out_bytes()] ^= std::byte{1};
        };
      };
      add(
          "V1", name, "is wrong on one input of the 2^32", conversion, {}, faulty, "kernel",
          [=] { return Converter(conversion); }, Tier::exhaustive);
    };
    add_input("one-input", e4m3_, 0x40490FDB);
    add_input("one-tiny-input", e4m3_, 0x8012D687);
  }

  SeededFaults& faults_;
  Conversion e4m3_ = pair("f32", "e4m3fn");
  Conversion saturating_ = pair("f32", "e4m3fn", true);
  Conversion e5m2_ = pair("f32", "e5m2");
  Conversion half_ = pair("f32", "f16");
  Conversion bf16_ = pair("f32", "bf16");
};

}  // namespace

void add_converter_faults(SeededFaults& faults) { Catalogue(faults).add_all(); }

}  // namespace exactile::faults
