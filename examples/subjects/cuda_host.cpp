// The FP8 conversions that CUDA's headers run on the host. They need no GPU:
//   exactile check --from float32 --to float8_e4m3fn --saturate --library libcuda_host_casts.so --symbol
//   to_e4m3_satfinite

#if __has_include(<cuda_fp8.h>)
#include <cuda_fp8.h>

#include <algorithm>

namespace {

template <__nv_saturation_t kSaturation, __nv_fp8_interpretation_t kFormat>
void cast(const void* in, void* out, std::size_t count) {
  const auto* from = static_cast<const float*>(in);
  std::transform(from, from + count, static_cast<__nv_fp8_storage_t*>(out),
                 [](float x) { return __nv_cvt_float_to_fp8(x, kSaturation, kFormat); });
}

}  // namespace

extern "C" {
void to_e4m3(const void* in, void* out, std::size_t count) { cast<__NV_NOSAT, __NV_E4M3>(in, out, count); }
void to_e5m2(const void* in, void* out, std::size_t count) { cast<__NV_NOSAT, __NV_E5M2>(in, out, count); }
void to_e4m3_satfinite(const void* in, void* out, std::size_t count) {
  cast<__NV_SATFINITE, __NV_E4M3>(in, out, count);
}
void to_e5m2_satfinite(const void* in, void* out, std::size_t count) {
  cast<__NV_SATFINITE, __NV_E5M2>(in, out, count);
}
}
#endif
