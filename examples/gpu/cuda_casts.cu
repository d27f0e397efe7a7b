// A GPU's hardware casts from float32, as subjects for `exactile check --library`.
//
//   nvcc -O2 -arch=sm_90 -shared -Xcompiler -fPIC cuda_casts.cu -o libcuda_casts.so
//   exactile check --from float32 --to float8_e4m3fn --profile cuda-satfinite --exhaustive
//       --library ./libcuda_casts.so --symbol gpu_float8_e4m3fn
//
// FP8 is one instruction from sm_89 on, and FP6 and FP4 on sm_100a; elsewhere CUDA's headers emulate them.
// Each `host_` symbol runs that emulation on the CPU, and needs no GPU.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cstdio>
#include <cstdlib>

namespace {

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::abort();
}

template <class Out>
__global__ void cast_kernel(const float* in, Out* out, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = Out(in[i]);
}

/// Memory on the GPU that is kept from call to call, since a sweep makes many.
class Scratch {
 public:
  ~Scratch() { cudaFree(data_); }

  void* at_least(std::size_t bytes) {
    if (bytes > size_) {
      require(cudaFree(data_));
      require(cudaMalloc(&data_, size_ = bytes));
    }
    return data_;
  }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

template <class Out>
void cast_on_gpu(const void* in, void* out, std::size_t count) {
  constexpr unsigned kBlock = 256;
  if (count == 0) return;
  thread_local Scratch inputs, outputs;
  auto* gpu_in = static_cast<float*>(inputs.at_least(count * sizeof(float)));
  auto* gpu_out = static_cast<Out*>(outputs.at_least(count * sizeof(Out)));
  require(cudaMemcpy(gpu_in, in, count * sizeof(float), cudaMemcpyHostToDevice));
  cast_kernel<<<(count + kBlock - 1) / kBlock, kBlock>>>(gpu_in, gpu_out, count);
  require(cudaGetLastError());
  require(cudaMemcpy(out, gpu_out, count * sizeof(Out), cudaMemcpyDeviceToHost));
}

template <class Out>
void cast_on_host(const void* in, void* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) static_cast<Out*>(out)[i] = Out(static_cast<const float*>(in)[i]);
}

}  // namespace

#define EXPORT_CAST(format, Type)                                               \
  extern "C" void gpu_##format(const void* in, void* out, std::size_t count) {  \
    cast_on_gpu<Type>(in, out, count);                                          \
  }                                                                             \
  extern "C" void host_##format(const void* in, void* out, std::size_t count) { \
    cast_on_host<Type>(in, out, count);                                         \
  }

// These two follow IEEE 754, so they take no profile.
EXPORT_CAST(float16, __half)
EXPORT_CAST(bfloat16, __nv_bfloat16)

EXPORT_CAST(float8_e4m3fn, __nv_fp8_e4m3)
EXPORT_CAST(float8_e5m2, __nv_fp8_e5m2)
EXPORT_CAST(float8_e8m0fnu, __nv_fp8_e8m0)
EXPORT_CAST(float6_e2m3fn, __nv_fp6_e2m3)
EXPORT_CAST(float6_e3m2fn, __nv_fp6_e3m2)
EXPORT_CAST(float4_e2m1fn, __nv_fp4_e2m1)
