// Arrays and text on their way between C++ and Python.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <nanobind/ndarray.h>

#include "bindings.hpp"

namespace lockstep::python {

/// A contiguous array of any shape that Python lends.
template <class T>
using lent_array = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const lent_array<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
using numpy_array = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

/// Gives a container's memory to NumPy, without a copy.
template <class Container>
numpy_array<typename Container::value_type> to_numpy(Container values) {
  auto kept = std::make_unique<Container>(std::move(values));
  const nb::capsule owner(kept.get(),
                          [](void* ended) noexcept { delete static_cast<Container*>(ended); });
  Container& owned = *kept.release();
  return {owned.data(), {owned.size()}, owner};
}

inline std::string to_bytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// The bytes may come from a file, and need not be UTF-8. `errors` is as for `bytes.decode`.
inline nb::str to_text(std::string_view bytes, const char* errors = "backslashreplace") {
  PyObject* const text =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), errors);
  if (text == nullptr) nb::raise_python_error();
  return nb::steal<nb::str>(text);
}

}  // namespace lockstep::python
