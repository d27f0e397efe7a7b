// Highway's DemoteTo, on the instruction set that this file is compiled for:
//   exactile check --from float32 --to bfloat16 --library libhighway_casts.so --symbol to_bfloat16

#include <hwy/highway.h>

namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class To, class Lanes>
std::size_t demote_whole_vectors(Lanes lanes, const float* in, To* out, std::size_t i, std::size_t count) {
  const hn::Rebind<To, Lanes> narrow;
  for (; i + hn::Lanes(lanes) <= count; i += hn::Lanes(lanes))
    hn::StoreU(hn::DemoteTo(narrow, hn::LoadU(lanes, in + i)), narrow, out + i);
  return i;
}

template <class To>
void demote(const void* in, void* out, std::size_t count) {
  const auto* from = static_cast<const float*>(in);
  auto* to = static_cast<To*>(out);
  const std::size_t done = demote_whole_vectors(hn::ScalableTag<float>(), from, to, 0, count);
  demote_whole_vectors(hn::CappedTag<float, 1>(), from, to, done, count);
}

}  // namespace

extern "C" {
void to_bfloat16(const void* in, void* out, std::size_t count) { demote<hwy::bfloat16_t>(in, out, count); }
void to_half(const void* in, void* out, std::size_t count) { demote<hwy::float16_t>(in, out, count); }
}
