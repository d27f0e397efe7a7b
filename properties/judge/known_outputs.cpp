#include "properties/judge/known_outputs.hpp"

#include <algorithm>

#include "reference/convert.hpp"

namespace exactile {
namespace {

/// The sign, the exponent, the target's mantissa and the bit that decides a tie, as far as a cache allows.
int bucket_bits(const Format& from, const Format& to) {
  if (from.bits <= 16) return from.bits;
  return std::min(
      {20, from.bits,
       from.is_integer() ? 16 : from.bits - from.mantissa_bits + std::max(to.mantissa_bits, 3) + 1});
}

template <class In, class Out>
std::size_t skip_known(const In* in, const Out* out, const std::byte* table, int shift, std::size_t i,
                       std::size_t count) {
  using Entry = std::conditional_t<sizeof(Out) == 1, std::uint16_t,
                                   std::conditional_t<sizeof(Out) == 2, std::uint32_t, Code>>;
  const auto* entries = reinterpret_cast<const Entry*>(table);
  const Code low_mask = low_bits(shift);
  for (; i < count; ++i) {
    const Code low = in[i] & low_mask;
    const Entry entry = entries[2 * (Code{in[i]} >> shift) + (low != 0 ? 1 : 0)];
    // An input just past a bucket's start may be just past a tie, which the caller wants to see.
    if (entry != out[i] || low == 1 || (sizeof(Out) == sizeof(Entry) && entry == ~Code{0})) break;
  }
  return i;
}

}  // namespace

KnownOutputs::KnownOutputs(const Conversion& conversion)
    : conversion_(conversion),
      shift_(conversion.from().bits - bucket_bits(conversion.from(), conversion.to())),
      entry_bytes_(std::min(2 * conversion.to().bytes(), 8)),
      is_tried_(bucket_of(conversion.from().mask()) / 2 * 2 + 2) {
  entries_.assign(is_tried_.size() * entry_bytes_, std::byte{0xFF});
}

std::size_t KnownOutputs::next_unknown(const std::byte* in, const std::byte* out, std::size_t first,
                                       std::size_t count) const {
  return with_storage_type(conversion_.from().bytes(), [&]<class In>(In) {
    return with_storage_type(conversion_.to().bytes(), [&]<class Out>(Out) {
      return skip_known(reinterpret_cast<const In*>(in), reinterpret_cast<const Out*>(out), entries_.data(),
                        shift_, first, count);
    });
  });
}

bool KnownOutputs::learn(const Observation& right) {
  const std::size_t bucket = bucket_of(right.input);
  if (is_tried_[bucket]) return false;
  is_tried_[bucket] = true;
  const Code low_mask = low_bits(shift_);
  const auto gives_the_same = [&](Code input) {
    return reference::convert(conversion_, input) == right.expected;
  };
  const bool is_uniform =
      (right.input & low_mask) == 0 || (conversion_.is_monotone() && gives_the_same(right.input | low_mask) &&
                                        gives_the_same((right.input & ~low_mask) + 1));
  if (is_uniform && right.expected.specified && !conversion_.needs_random_bits())
    store_code(entries_.data(), bucket, entry_bytes_, right.actual);
  return true;
}

}  // namespace exactile
