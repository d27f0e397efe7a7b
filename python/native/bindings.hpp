#pragma once

#include <nanobind/nanobind.h>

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

 private:
  Py_buffer buffer_{};
};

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
