#include "core/tensor_files/streams.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstdio>

#include "core/error.hpp"

namespace exactile {
namespace {

constexpr std::size_t kChunkBytes = 256 << 10;

/// The next `size` bytes of the source, in a file that is deleted when the last pointer goes.
std::shared_ptr<const std::byte> spooled(const ByteSource& source, std::size_t size) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::tmpfile(), close);
  const auto check = [](bool done) {
    if (!done)
      throw InputError("cannot reorder it in a temporary file: {}", std::generic_category().message(errno));
  };
  check(file != nullptr);
  Bytes chunk(std::min(size, kChunkBytes));
  for (std::size_t done = 0; done < size; done += chunk.size()) {
    chunk.resize(std::min(chunk.size(), size - done));
    source(chunk);
    check(std::fwrite(chunk.data(), chunk.size(), 1, file.get()) == 1);
  }
  check(std::fflush(file.get()) == 0);
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(file.get()), 0);
  check(data != MAP_FAILED);
  return {static_cast<const std::byte*>(data), [=](const std::byte*) { munmap(data, size); }};
}

InputError stray_bits(const Format& format, std::size_t element, Code code) {
  return InputError("element {} is {}, which is not a {}-bit {} code (one code {}, in the low bits){}",
                    element, format.hex(code), format.bits, format.name,
                    format.bytes() == 1 ? "a byte" : fmt::format("in {} bytes", format.bytes()),
                    can_pack(format) ? "; packed codes need --packing" : "");
}

}  // namespace

void swap_bytes(std::span<std::byte> codes, int bytes) {
  with_storage_type(bytes, [&]<class Stored>(Stored code) {
    for (std::size_t at = 0; at + sizeof code <= codes.size(); at += sizeof code) {
      std::memcpy(&code, &codes[at], sizeof code);
      boost::endian::endian_reverse_inplace(code);
      std::memcpy(&codes[at], &code, sizeof code);
    }
  });
}

ByteSource byte_swapped(ByteSource source, int bytes) {
  return [source = std::move(source), bytes](std::span<std::byte> codes) {
    source(codes);
    swap_bytes(codes, bytes);
  };
}

ByteSource unpacked(ByteSource source, int bits, Packing packing, std::int64_t row_length) {
  return [=, source = std::move(source), left_in_row = row_length, ready = Bytes(),
          taken = std::size_t{0}](std::span<std::byte> codes) mutable {
    while (!codes.empty()) {
      if (taken == ready.size()) {
        ready.resize(std::min<std::int64_t>(left_in_row, kChunkBytes));
        left_in_row = left_in_row == std::ssize(ready) ? row_length : left_in_row - std::ssize(ready);
        Bytes packed((ready.size() * bits + 7) / 8);
        source(packed);
        unpack_bits(packed.data(), bits, packing, ready);
        taken = 0;
      }
      const std::size_t part = std::min(codes.size(), ready.size() - taken);
      std::memcpy(codes.data(), &ready[taken], part);
      codes = codes.subspan(part);
      taken += part;
    }
  };
}

ByteSource without_stray_bits(ByteSource source, const Format& format) {
  return [source = std::move(source), format, position = std::size_t{0}](std::span<std::byte> codes) mutable {
    source(codes);
    const Code mask = format.mask();
    with_storage_type(format.bytes(), [&]<class Stored>(Stored) {
      const std::size_t count = codes.size() / sizeof(Stored);
      for (std::size_t i = 0; i < count; ++i) {
        const Code code = load_code(codes.data(), i, sizeof(Stored));
        if (code > mask) throw stray_bits(format, position + i, code);
      }
      position += count;
    });
  };
}

ByteSource transposed(const ByteSource& source, const Shape& shape, int bytes) {
  Shape strides = {1};
  for (const std::int64_t extent : shape) strides.push_back(strides.back() * extent);
  return [=, data = spooled(source, strides.back() * bytes), index = Shape(shape.size()),
          at = std::int64_t{0}](std::span<std::byte> codes) mutable {
    for (std::size_t i = 0; i < codes.size() / bytes; ++i) {
      store_code(codes.data(), i, bytes, load_code(data.get(), at, bytes));
      for (std::size_t axis = shape.size(); axis-- > 0;) {
        at += strides[axis];
        if (++index[axis] < shape[axis]) break;
        at -= strides[axis + 1];
        index[axis] = 0;
      }
    }
  };
}

}  // namespace exactile
