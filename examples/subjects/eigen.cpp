// Eigen's own conversions, behind the plain C signature that `exactile check --library` calls:
//   exactile check --from float32 --to float16 --library libeigen_casts.so --symbol to_half

#include <Eigen/Core>

namespace {

template <class From, class To>
void cast(const void* in, void* out, std::size_t count) {
  const auto size = static_cast<Eigen::Index>(count);
  Eigen::Map<Eigen::Array<To, Eigen::Dynamic, 1>>(static_cast<To*>(out), size) =
      Eigen::Map<const Eigen::Array<From, Eigen::Dynamic, 1>>(static_cast<const From*>(in), size)
          .template cast<To>();
}

}  // namespace

extern "C" {
void to_half(const void* in, void* out, std::size_t count) { cast<float, Eigen::half>(in, out, count); }
void from_half(const void* in, void* out, std::size_t count) { cast<Eigen::half, float>(in, out, count); }
void to_bfloat16(const void* in, void* out, std::size_t count) {
  cast<float, Eigen::bfloat16>(in, out, count);
}
void double_to_half(const void* in, void* out, std::size_t count) {
  cast<double, Eigen::half>(in, out, count);
}
}
