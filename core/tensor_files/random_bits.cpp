#include "core/tensor_files/random_bits.hpp"

#include "core/error.hpp"

namespace exactile {

Format random_bits_format(int bits) {
  return find_format(fmt::format("uint{}", std::bit_ceil(static_cast<unsigned>(std::max(bits, 8)))));
}

RandomBitsReader::RandomBitsReader(const TensorPath& path, int bits, const TensorLayout& input)
    : name_(path.file.string()),
      bits_(bits),
      file_(path, states_format(path.kind) ? std::nullopt : std::optional(random_bits_format(bits))) {
  const Format& format = file_.layout().format;
  require(format.is_integer(), "{}: random bits must be integers, not {}", name_, format.name);
  require(file_.size() == element_count(input.shape), "{}: it has {} {} values for {} inputs", name_,
          file_.size(), format.name, element_count(input.shape));
}

void RandomBitsReader::read(std::span<std::uint32_t> values) {
  const Format& format = file_.layout().format;
  Bytes codes(values.size() * format.bytes());
  file_.read(codes);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Code code = load_code(codes.data(), i, format.bytes());
    if (code > low_bits(bits_) || (code & format.sign_bit()) != 0)
      throw InputError("{}: value {} does not fit --random-bits {}", name_, format.hex(code), bits_);
    values[i] = static_cast<std::uint32_t>(code);
  }
}

}  // namespace exactile
