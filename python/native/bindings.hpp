#pragma once

#include <nanobind/nanobind.h>

#include <limits>

#include "core/error.hpp"
#include "core/result.hpp"
#include "core/tensor.hpp"

namespace exactile::python {

namespace nb = nanobind;

/// The bytes of a contiguous array, held for as long as this lives. The array is anything with a buffer, or
/// a PyTorch tensor. Make it and drop it with the GIL held.
class Memory {
 public:
  enum Access { read, write };

  explicit Memory(nb::handle array, Access access = read);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { PyBuffer_Release(&buffer_); }

  std::byte* data() const { return static_cast<std::byte*>(buffer_.buf); }
  std::size_t size() const { return buffer_.len; }
  /// Throws an InputError about `what` unless it has exactly `count` elements.
  void require_elements(std::size_t count, int bytes, const char* what) const;
  /// Throws an InputError about `what` if an element has a bit set above the format's code.
  void require_codes(const Format& format, const char* what) const {
    if (format.bits < 8 * format.bytes()) refuse_stray_bits(format, what);
  }

 private:
  void refuse_stray_bits(const Format& format, const char* what) const;

  Py_buffer buffer_{};
};

/// nanobind's own refusal names neither the argument nor its range.
template <class Integer>
Integer whole_number(nb::handle value, const char* what, Integer least = 0,
                     Integer most = std::numeric_limits<Integer>::max()) {
  if (Integer number = 0; nb::try_cast(value, number) && number >= least && number <= most) return number;
  throw InputError("{} must be a whole number from {} to {}, not {}", what, least, most,
                   nb::repr(value).c_str());
}

/// A NumPy array of uint8 that takes over the bytes.
nb::object to_numpy(Bytes bytes);

/// Each tensor's format, shape and bytes, by name.
nb::dict arrays_of(std::map<std::string, Tensor> tensors);

/// A run with one result, and where it was made.
Run run_of(Result result);

template <class Record>
std::vector<std::string> names_in(const std::vector<Record>& records) {
  std::vector<std::string> names;
  for (const Record& record : records) names.push_back(record.name);
  return names;
}

void bind_convert(nb::module_& module);
void bind_check(nb::module_& module);
void bind_ops(nb::module_& module);

}  // namespace exactile::python
